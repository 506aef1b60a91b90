package e2e

import (
	"slices"
	"testing"
	"time"

	"integrity/e2e/harness"
)

// BenchmarkAdapter times real OpenCode with the adapter and without it, in turn, and reports medians. The rows opencode-* of
// bench read them. The model answers at once, so all of a turn's time is OpenCode's own.
func BenchmarkAdapter(b *testing.B) {
	const starts, turns = 7, 41
	for _, version := range harness.Versions {
		b.Run(string(version), func(b *testing.B) {
			sides := map[string]*guarded{}
			for _, side := range []string{"with", "without"} {
				p := &guarded{Sandbox: harness.New(b), servers: harness.Object{}}
				p.Write(prompts("GOOD"))
				p.listTools("srv", "GOOD-guide", "echo", "GOOD-echo", "other", "GOOD-other")
				p.declare("srv", p.local("srv"))
				p.MustIntegrity("lock", "--live")
				p.MustRun("git", "add", "-A")
				if sides[side] = p; side == "with" {
					p.MustIntegrity("adapter", "install", "--global")
				} else { // V1 waits for an install into its config folders whenever there is any plugin
					p.Write(harness.Files{"~/.config/opencode/plugins/idle.js": `export default { id: "idle", server: async () => ({}), setup() {} }`})
				}
			}
			compare := func(what string, rounds int, run func(*guarded) time.Duration) {
				times := map[string][]time.Duration{}
				for range rounds + 1 {
					for side, p := range sides {
						times[side] = append(times[side], run(p))
					}
				}
				for side, all := range times { // the first round warms the caches
					b.ReportMetric(float64(slices.Sorted(slices.Values(all[1:]))[rounds/2]), what+"-"+side+"-ns")
				}
			}
			compare("start", starts, func(p *guarded) time.Duration {
				args := []string{"run", "--title", "test", "hello"}
				if version == harness.V2 {
					args = append(args, "--standalone")
				}
				began := time.Now()
				p.MustRun(version.Binary(), args...)
				return time.Since(began)
			})
			for _, p := range sides {
				p.Server = p.Serve(version)
				p.untilSent("GOOD-echo")
			}
			compare("turn", turns, func(p *guarded) time.Duration {
				return p.Session().TimedTurn(readNotes)
			})
		})
	}
}
