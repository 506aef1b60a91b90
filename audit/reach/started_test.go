package reach

import "testing"

func TestAProgramIsFollowedThroughJavaScriptOrListed(t *testing.T) {
	const listed = "?a.ts:2 a.ts"
	for _, c := range [][2]string{
		{`function run(c: string, a: string[]): Promise<void> { spawn(c, a) }; run("git", []); run("node", ["s.js"])`, "a.ts s.js"},
		{"const run = async c => execSync(c)\nconst node = (s) => run(`node ${s}`)\nnode('s.js'); node('x.js')", "a.ts s.js x.js"},
		{`const git = (...a) => spawn(a[0], a.slice(1)); git("node")`, listed},
		{`const run = (...words) => Bun.spawn(words); run("node", "s.js")`, "a.ts s.js"},
		{`class A { go(c) { spawn(c, ["s.js"]) } start() { this.go("node") } }`, "a.ts s.js"},
		{`export function run(c) { execSync(c) }; run("node s.js")`, listed + " s.js"},
		{`function run(c) { execSync(c) }; run("git status"); hooks.forEach(run)`, listed},
		{`function again(c) { execSync(c); again(c) }`, listed},
		{`for (const s of ["s.js", "x.js"]) fork(s)`, "a.ts s.js x.js"},
		{`for (const s of fs.readdirSync("sub")) execFileSync(join("sub", s))`, listed},
		{`spawn(os === "mac" ? "afplay" : !tty ? "paplay" : "aplay", [sound])`, "a.ts"},
		{`let s = "s.js"; if (old) s = "x.js"; spawn("node", [s])`, "a.ts s.js x.js"},
		{`const a = ["node"]; a.push("s.js"); Bun.spawn(a)`, "a.ts s.js"},
		{`const {execSync: e} = await import("child_process"); e("node s.js")`, "a.ts s.js"},
		{"const sh = $.nothrow(); sh`node x.js`; $.cwd('sub')`node s.js`", "a.ts sub/s.js x.js"},
		{`new RegExp(a).exec(text); interface A { exec(command: string): void }`, "a.ts"},
		{`execSync(["node", "s.js", flag].filter(Boolean).join(" "))`, "a.ts s.js"},
		{`import * as os from "node:child_process"; os.exec("node s.js")`, "a.ts s.js"},
		{`spawn("node", ["s.js"], {env: {...process.env, NODE_OPTIONS: "-r ./x.js", PATH: process.env.PATH}})`, "a.ts s.js x.js"},
		{"execaNode('s.js'); execa`node x.js`; spawn.sync('node', ['sub/s.js'])", "a.ts s.js sub/s.js x.js"},
		{`new StdioClientTransport({command: "node", args: ["s.js"]}); help({command: "node", args: ["x.js"]})`, "a.ts s.js"},
		{`execSync(settings.command)`, listed},
		{`cp.spawn(binary, args)`, listed},
	} {
		expect(t, "node a.ts", files{"a.ts": "// child_process\n" + c[0]}, c[1])
	}
}

func TestAProgramIsFollowedThroughPythonOrListed(t *testing.T) {
	for _, c := range [][2]string{
		{"def _run(c, at=None):\n  subprocess.run(c)\n_run(['git'])\n_run(c=['node', 's.js'])", "s.js s.py"},
		{"def run(c):\n  subprocess.run(c)\nif __name__ == '__main__':\n  run(['git'])", "s.py"},
		{"def run(c):\n  subprocess.run(c)\nrun(['node', 's.js'])", "?s.py:2 s.js s.py"},
		{"c = ['node']\nc += ['-r', './x.js']\nc.append('s.js')\nsubprocess.run(args=c)", "s.js s.py x.js"},
		{"for c in (['git', 'x'], ['node', 's.js']):\n  subprocess.run(c)", "s.js s.py"},
		{"from subprocess import run as r\nr(shlex.split('node s.js' if a else 'node x.js'))", "s.js s.py x.js"},
		{"subprocess.run([shutil.which('git')]); raise subprocess.TimeoutExpired(c, 1)", "s.py"},
		{"os.system('git show %s; node s.js' % a); os.system('node x.js {0}'.format(a))", "s.js s.py x.js"},
		{"env = {**os.environ, 'PYTHONPATH': 'pk'}\nsubprocess.run(' '.join(['python', '-m', 'cli']), env=env)", "pk/cli.py s.py"},
		{"subprocess.run(sys.argv[1:])", "?s.py:1 s.py"},
		{"from sys import path\npath.append('pk')\nimport cli", "pk/cli.py s.py"},
		{"uvicorn.run('lib:app')", "lib.py s.py"},
	} {
		expect(t, "python s.py", files{"s.py": c[0]}, c[1])
	}
}

func TestPythonThatDoesNotParseIsListed(t *testing.T) {
	for _, text := range []string{"\nx = '''\nimport lib", "\nprint((1)\n", "\nx = [1)", "\ndef f()\n  pass", "\nx = 'a\n"} {
		expect(t, "python s.py", files{"s.py": text}, "?s.py:2 s.py")
	}
	expect(t, "python s.py", files{"s.py": "if (a and\n  b): x = f'{a[1]:(>3}' + r'\\\\' + ''\r\n"}, "s.py")
}

func TestPythonThatTheProjectInstallsFromItself(t *testing.T) {
	for _, c := range [][2]string{
		{"pyproject.toml", "[tool.uv.sources]\ncore = {path = 'libs/core', editable = true}"},
		{"pyproject.toml", "[tool.uv.workspace]\nmembers = ['libs/*']"},
		{"pk/pyproject.toml", "[tool.poetry.dependencies]\ncore = {path = '../libs/core'}"},
		{"pyproject.toml", "[tool.setuptools.packages.find]\nwhere = ['libs/core/src']"},
		{"requirements.txt", "mcp\r\n-e libs/core[all]\r\n"},
	} {
		expect(t, "python pk/cli.py", files{
			c[0]: c[1], "pk/cli.py": "import core", "libs/core/pyproject.toml": "", "libs/core/src/core/__init__.py": "",
		}, "libs/core/src/core/__init__.py pk/cli.py")
	}
}
