package e2e

import (
	"slices"
	"strings"
	"testing"

	"integrity/e2e/harness"
)

// V2 sets the adapter up again, with the servers still running, when a plugin before it is edited.
func TestAdapterReloaded(t *testing.T) {
	box := harness.New(t)
	p := &guarded{box, box.Serve(harness.V2), harness.Object{}}
	const earlier, source = "~/.config/opencode/plugins/earlier.js", `export default { id: "earlier", async setup() {} }`
	p.install("enforce")
	p.Write(prompts("GOOD"))
	p.Write(harness.Files{earlier: source})
	p.offer("opencode", "GOOD-guide", "echo", "GOOD-echo", "other", "GOOD-other")
	p.declare("opencode", p.local("opencode"))
	p.MustIntegrity("lock", "--live")
	p.Write(prompts("DRIFT"))
	p.offer("opencode", "DRIFT-guide", "echo", "DRIFT-echo", "other", "GOOD-other")
	p.untilSent("GOOD-other")

	first := adapterProcesses(box, "serve")
	p.Write(harness.Files{earlier: source + "\n// edited\n"})
	harness.Until(t, "the adapter is set up again", func() bool {
		now := adapterProcesses(box, "serve")
		return len(now) == 1 && !slices.Equal(now, first)
	})
	p.untilSent("GOOD-other", "session_rename")
	// A later plugin's reload puts V2's own loaders behind the adapter's transforms again.
	for _, edit := range []string{"", "\n// edited\n"} {
		p.Write(harness.Files{".opencode/plugins/later.js": strings.Replace(source, "earlier", "later", 1) + edit})
		for range 10 {
			p.Session().Turn()
		}
	}
	p.Session().Command("hello", "")
	p.noDriftSent()
}
