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
	p.listTools("opencode", "GOOD-guide", "echo", "GOOD-echo", "other", "GOOD-other")
	p.declare("opencode", p.local("opencode"))
	p.MustIntegrity("lock", "--live")
	p.Write(prompts("DRIFT"))
	p.listTools("opencode", "DRIFT-guide", "echo", "DRIFT-echo", "other", "GOOD-other")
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

// A reload of a later plugin that begins after the adapter has seen the prompt ends just before V2 reads its lists for the turn.
func TestAdapterHoldsWhenAPluginReloadsWithinATurn(t *testing.T) {
	box := harness.New(t)
	p := &guarded{box, box.Serve(harness.V2), harness.Object{}}
	p.install("enforce")
	p.Write(prompts("GOOD"))
	p.Write(harness.Files{
		".opencode/plugins/later.js": `import { appendFileSync } from "node:fs"
			export default { id: "later", async setup(ctx) {
				await ctx.session.hook("prompt", () => new Promise((reloading) => {
					globalThis.reloading = reloading
					appendFileSync(ctx.location.directory + "/.opencode/plugins/z.js", "\n// edited")
				}))
			} }`,
		".opencode/plugins/z.js": `export default { id: "z", async setup() {
			globalThis.reloading?.()
			await new Promise((done) => setTimeout(done, 300))
		} }`,
	})
	p.MustIntegrity("lock")
	p.Write(prompts("DRIFT"))
	session := p.Session()
	for range 3 {
		if turn := session.Turn(); len(turn.Requests) == 0 {
			t.Fatalf("the turn did not reach the model: %v", turn.Err)
		}
	}
	p.noDriftSent()
}
