package e2e

import (
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"integrity/e2e/harness"
)

var killRounds = flag.Int("kill-rounds", 4, "how often TestKilledAndRacingCommandsLeaveAllWhole kills")

// Each round races lock, install and run on one empty store, and kills some of them at a random moment. Their npm lives on.
func TestKilledAndRacingCommandsLeaveAllWhole(t *testing.T) {
	box := harness.New(t)
	publishDependency(box, "1.0.0")
	publishServer(box, "1.0.0")
	box.Registry.Publish(harness.Object{"name": "demo", "version": "1.0.0", "main": "i.js"}, harness.Files{"i.js": "export default {}"})
	config := harness.Files{"opencode.json": harness.Object{"plugin": []string{"demo"},
		"mcp": harness.Object{"s0": harness.Object{"type": "local", "command": npxServer}}}}
	unlocked := box.NewProject(t)
	box.Write(config)
	unlocked.Write(config)
	began := time.Now()
	box.MustIntegrity("lock")
	longest, whole := time.Since(began), box.Read("opencode.lock.json")

	random := rand.New(rand.NewPCG(1, 2))
	for round := range *killRounds {
		removeAll(box, "~/.cache")
		removeAll(unlocked, "opencode.lock.json")
		var racers sync.WaitGroup
		for _, racer := range []struct {
			box  *harness.Sandbox
			args string
			code int
		}{{unlocked, "lock", 0}, {box, "install", 0}, {box, "run -- npx -y srv --report", 7}} {
			cmd := racer.box.Command(harness.Program(t, "integrity"), strings.Fields(racer.args)...)
			var output strings.Builder
			cmd.Stderr = &output
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			killer := time.AfterFunc(time.Duration(random.Float64()*2*float64(longest)), func() { _ = cmd.Process.Kill() })
			racers.Go(func() {
				_ = cmd.Wait() // the exit code says it all
				if code := cmd.ProcessState.ExitCode(); killer.Stop() && code != racer.code {
					t.Errorf("round %d: %s was not killed, and exited %d: %s", round, racer.args, code, &output)
				}
			})
		}
		racers.Wait()

		if unlocked.Exists("opencode.lock.json") && unlocked.Read("opencode.lock.json") != whole {
			t.Fatalf("round %d left this lock:\n%s", round, unlocked.Read("opencode.lock.json"))
		}
		box.MustIntegrity("check") // what is there is whole, and the rest is absent
		wantVersion(box, "1.0.0+1.0.0", npxServer...)
		box.MustIntegrity("install")
		box.MustIntegrity("exec", "--trust-lock", "--", "true")
		if unlocked.MustIntegrity("lock"); unlocked.Read("opencode.lock.json") != whole {
			t.Fatalf("after round %d, lock wrote:\n%s", round, unlocked.Read("opencode.lock.json"))
		}
		if left, _ := os.ReadDir(unlocked.Project); len(left) != 3 { // .git, the config and the lock
			t.Fatalf("round %d left %v in the project", round, left)
		}
	}
}
