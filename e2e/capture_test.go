package e2e

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/audit/mcp/mcptest"
	"integrity/e2e/harness"
)

// server-everything is a server that we did not write. It offers V2 more than V1, and changes its list while it starts.
func TestCaptureOfServerEverythingOnEachTransport(t *testing.T) {
	box := harness.New(t)
	servers := harness.Object{"stdio": harness.Object{"type": "local", "command": harness.Everything("stdio")}}
	for transport, address := range map[string][2]string{"streamableHttp": {"4701", "/mcp"}, "sse": {"4702", "/sse"}} {
		command := harness.Everything(transport)
		cmd := box.Command(command[0], command[1:]...)
		cmd.Env = append(cmd.Env, "PORT="+address[0])
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		go func() { _ = cmd.Wait() }() // the sandbox ends it
		harness.Until(t, transport+" listens", func() bool {
			connection, err := net.Dial("tcp", "127.0.0.1:"+address[0])
			return err == nil && connection.Close() == nil
		})
		servers[transport] = harness.Object{"type": "remote", "url": "http://127.0.0.1:" + address[0] + address[1]}
	}
	box.Write(harness.Files{"opencode.json": harness.Object{"mcp": servers}})

	box.MustIntegrity("lock", "--live")
	locked := gjson.Get(box.Read("opencode.lock.json"), "assets.mcp")
	capture := locked.Get("stdio.captured")
	if got := capture.Get(`[tools.#,tools.#(hosts.0=="v1")#|#,prompts.#,instructions.#]`).Raw; got != "[16,14,4,1]" {
		t.Errorf("tools, V1's tools, prompts and instructions = %s", got)
	}
	for transport := range servers {
		if locked.Get(transport+".captured").Raw != capture.Raw {
			t.Errorf("the capture over %s differs from that over stdio", transport)
		}
	}
	if out := box.MustIntegrity("check", "--live", "--strict"); !strings.Contains(out, "3 servers answered") {
		t.Errorf("check says %s", out)
	}
	if left := box.Processes(); len(left) != 2 {
		t.Errorf("beside the two remote servers, there is %v", left)
	}
}

// What a server can see of its client is the same for us as for OpenCode, and so is the declaration that wins.
func TestCaptureStartsServersAsOpenCodeDoes(t *testing.T) {
	eachVersion(t, func(t *testing.T, box *harness.Sandbox, version harness.Version) {
		entry := func(name string, more harness.Object) harness.Object {
			more["type"], more["command"] = "local", []string{"sh", box.Path("record.sh"), name}
			return more
		}
		variable := func(name string) harness.Object { return harness.Object{"environment": harness.Object{name: "set"}} }
		box.Write(harness.Files{
			"record.sh":     `echo "$1 $PWD $A/$B/$OPENCODE/$AGENT" >>"$HOME/starts"; exec mcp-fixture "$HOME/server.json"`,
			"sub/keep":      "",
			"~/server.json": mcptest.Script{Log: box.Path("~/received")},
			"opencode.json": harness.Object{"mcp": harness.Object{
				"merged":   entry("merged-outer", variable("A")),
				"switched": entry("switched", harness.Object{}),
				"both":     entry("both-v1", variable("A")),
				"wrong":    entry("v1-wrong-switch", harness.Object{"disabled": true}),
				"servers": harness.Object{
					"both":  entry("both-v2", variable("B")),
					"moved": entry("moved", harness.Object{"cwd": "sub"}),
					"off":   entry("off", harness.Object{"disabled": true}),
					"other": entry("v2-wrong-switch", harness.Object{"enabled": false}),
				},
			}},
			".opencode/opencode.json": harness.Object{"mcp": harness.Object{
				"merged":   entry("merged-inner", variable("B")),
				"switched": harness.Object{"enabled": false},
			}},
		})
		observe := func() (starts, greetings []string) {
			for line := range strings.Lines(box.Read("~/received")) {
				if gjson.Get(line, "method").Str == "initialize" {
					greetings = append(greetings, gjson.Get(line, `params|@pretty:{"sortKeys":true}|@ugly`).Raw)
				}
			}
			starts = slices.Sorted(strings.Lines(box.Read("~/starts")))
			box.Write(harness.Files{"~/starts": "", "~/received": ""})
			return starts, greetings
		}
		box.MustIntegrity("lock", "--live", "--accept-findings")
		ours, ourGreetings := observe()
		ours = slices.DeleteFunc(ours, func(line string) bool { return strings.HasSuffix(line, "/1/1\n") != (version == harness.V1) })

		box.Serve(version).MCP()
		theirs, greetings := observe()
		if !slices.Equal(ours, theirs) {
			t.Errorf("we started\n%s\nOpenCode started\n%s", ours, theirs)
		}
		if len(greetings) == 0 || !slices.Contains(ourGreetings, greetings[0]) {
			t.Errorf("we said %s\nOpenCode said %s", ourGreetings, greetings)
		}
	})
}

func TestCaptureLeavesNoProcessOnCtrlC(t *testing.T) {
	box := harness.New(t)
	box.Write(harness.Files{
		"opencode.json": harness.Object{"mcp": harness.Object{"stuck": harness.Object{"type": "local",
			"command": []string{"mcp-fixture", "server.json"}}}},
		"server.json": mcptest.Script{Stubborn: true, Hang: "initialize", Marker: "started"},
	})
	cmd := box.Command(harness.Program(t, "integrity"), "lock", "--live")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	harness.Until(t, "the server and its child run for each host", func() bool { return strings.Count(box.Read("started"), "\n") == 4 })
	box.Signal(cmd.Process.Pid, os.Interrupt)
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 2 || box.Exists("opencode.lock.json") {
		t.Errorf("%v; lock written: %t", cmd.ProcessState, box.Exists("opencode.lock.json"))
	}
	// They would end by themselves after a minute, so wait only for the signal to land.
	for tries := 0; len(box.Processes()) > 0; tries++ {
		if box.MustRun("sleep", "0.1"); tries == 50 {
			t.Fatalf("left behind: %v", box.Processes())
		}
	}
}
