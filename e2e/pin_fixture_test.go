package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"integrity/e2e/harness"
)

// serverProgram logs its version and its dependency's to ~/starts. With --report it prints how it was started and what it can load;
// with --wait it waits for SIGTERM; otherwise it is an MCP server with one tool.
const serverProgram = `#!/usr/bin/env node
const fs = require("fs"), version = require("./package.json").version + "+" + require("dep");
fs.appendFileSync(%q, version + "\n");
const loads = async (load) => { try { await load(); return true; } catch { return false; } };
(async () => {
  if (process.argv.includes("--report")) {
    console.log(JSON.stringify({
      version, args: process.argv.slice(2), cwd: process.cwd(), pid: process.pid, given: process.env.GIVEN,
      input: fs.readFileSync(0, "utf8"),
      required: await loads(() => require("stray")), imported: await loads(() => import("stray")), own: await loads(() => import("dep")),
    }));
    process.exit(7);
  } else if (process.argv.includes("--wait")) {
    process.on("SIGTERM", () => process.exit(9));
    setInterval(() => {}, 1000);
    return fs.writeFileSync("waiting", "");
  }
  for await (const line of require("readline").createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "srv", version } },
      "tools/list": { tools: [{ name: "version", description: version, inputSchema: { type: "object" } }] },
    }[method];
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
  }
})();
`

// publishServer publishes a version of the package srv, which needs any 1.x of dep.
func publishServer(box *harness.Sandbox, version string) {
	box.Registry.Publish(harness.Object{"name": "srv", "version": version, "bin": harness.Object{"srv": "cli.js"},
		"dependencies": harness.Object{"dep": "^1.0.0"}}, harness.Files{"cli.js": fmt.Sprintf(serverProgram, box.Path("~/starts"))})
}

func publishDependency(box *harness.Sandbox, version string) {
	box.Registry.Publish(harness.Object{"name": "dep", "version": version},
		harness.Files{"index.js": `module.exports = require("./package.json").version;`})
}

// declareServers writes a config with the servers s0, s1 and so on.
func declareServers(box *harness.Sandbox, commands ...[]string) {
	servers := harness.Object{}
	for i, command := range commands {
		servers[fmt.Sprint("s", i)] = harness.Object{"type": "local", "command": command}
	}
	box.Write(harness.Files{"opencode.json": harness.Object{"mcp": servers}})
}

var npxServer = []string{"npx", "-y", "srv"}

// pinnedServer makes a project that has locked `npx -y srv` at 1.0.0, with dep 1.0.0.
func pinnedServer(t *testing.T) *harness.Sandbox {
	box := harness.New(t)
	publishDependency(box, "1.0.0")
	publishServer(box, "1.0.0")
	declareServers(box, npxServer)
	wantOutcome(t, box.Integrity("lock"), 0, "srv 1.0.0, 2 packages")
	return box
}

func goCold(box *harness.Sandbox) {
	for _, folder := range []string{"~/.cache/integrity", "~/.npm", "~/starts"} {
		removeAll(box, folder)
	}
}

// report starts a command with --report through `run`.
func report(box *harness.Sandbox, command ...string) gjson.Result {
	box.T.Helper()
	out := box.Integrity(append([]string{"run", "--"}, append(command, "--report")...)...)
	if out.Code != 7 || !gjson.Valid(out.Stdout) {
		box.T.Errorf("%q: exit %d\n%s%s", command, out.Code, out.Stdout, out.Stderr)
	}
	return gjson.Parse(out.Stdout)
}

func wantVersion(box *harness.Sandbox, want string, command ...string) {
	box.T.Helper()
	if got := report(box, command...).Get("version").Str; got != want {
		box.T.Errorf("%q ran %q, want %q", command, got, want)
	}
}

// inStore runs a shell command on each file in the store whose path ends so.
func inStore(box *harness.Sandbox, suffix, command string) {
	box.T.Helper()
	files := strings.Fields(box.MustRun("find", box.Path("~/.cache/integrity/store"), "-path", "*/"+suffix))
	if len(files) == 0 {
		box.T.Fatalf("the store has no %s", suffix)
	}
	for _, file := range files {
		box.MustRun("sh", "-c", command, file)
	}
}

func signalProcess(t *testing.T, process *os.Process, signal os.Signal) {
	if err := process.Signal(signal); err != nil {
		t.Fatal(err)
	}
}
