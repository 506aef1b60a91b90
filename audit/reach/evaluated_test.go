package reach

import (
	"strings"
	"testing"
)

func TestWhatJavaScriptEvaluatesIsLockedOrListed(t *testing.T) {
	const locked, listed, quiet = "a.ts c.txt x.js", "?a.ts:2 a.ts", "a.ts"
	for text, want := range map[string]string{
		`eval(readFileSync("c.txt", "utf8"))`:                                                locked,
		`const code = await fs.promises.readFile(join(__dirname, "c.txt")); (0, eval)(code)`: locked,
		`new Function("require", require("fs").readFileSync("c.txt").toString())(require)`:   locked,
		`globalThis.eval(await Bun.file(new URL("c.txt", import.meta.url)).text())`:          locked,
		"vm.runInThisContext(`(() => {${fs.readFileSync('c.txt')}})`)":                       locked,
		`const s = new vm.Script(readFileSync("c.txt")); s.runInNewContext(context)`:         locked,
		`new vm.Script(readFileSync("c.txt")).runInContext(context)`:                         locked,
		`const run = name => eval(readFileSync(name)); run("c.txt")`:                         locked,
		`new Worker(readFileSync("c.txt", "utf8"), {eval: true})`:                            locked,
		`m._compile(Deno.readTextFileSync("c.txt"), name)`:                                   locked,
		`eval(readFileSync("c.txt", "utf8").replace(a, b))`:                                  "?a.ts:2 " + locked,
		`eval(readFileSync(name))`:                                                           listed,
		`eval(load("c.txt"))`:                                                                listed,
		`new AsyncFunction(await response.text())`:                                           listed,
		`import {runInNewContext} from "vm"; runInNewContext(code, {})`:                      listed,
		`const run = eval; run(code)`:                                                        listed,
		`eval("require")("./x.js")`:                                                          listed,
		`const global = Function("return this")()`:                                           quiet,
		`redis.eval(script); page.$eval(a, b); x = {eval: 1}`:                                quiet,
		`class A { eval(node) { return node } }; let f: Function; // eval(a)`:                quiet,
		`const text = readFileSync("c.txt"); eval("1 + 1")`:                                  quiet,
		`const file = resolve("c.txt"); new Worker(file, {workerData})`:                      locked,
		`eval?.(readFileSync("c.txt"))`:                                                      locked,
		"if (a) eval(readFileSync('c.txt'))\n{}":                                             locked,
		`register("./x.js", import.meta.url); app.register("./s.js")`:                        "a.ts x.js",
		`process.dlopen(module, "c.txt")`:                                                    "a.ts c.txt",
		`new Worker(process.argv[2])`:                                                        listed,
		`Function.call(null, code)()`:                                                        listed,
		`const has = Function.call.bind(hasOwn)`:                                             quiet,
		`const F = Function; F(code)`:                                                        listed,
		`const {runInThisContext: run} = require("vm")`:                                      listed,
		`import {Script as S} from "vm"; new S(code)`:                                        listed,
		`createRequire(import.meta.url)(name)`:                                               listed,
		`import("data:text/javascript,import './x.js'")`:                                     listed,
		`new Worker(queue, async job => 1); type F = Function; a === Function`:               quiet,
	} {
		expect(t, "node a.ts", files{"a.ts": "\n" + text, "c.txt": `require("./x.js")`}, want)
	}
	expect(t, "node -e eval(fs.readFileSync('s.js'))", nil, "s.js")
	expect(t, "node a.ts", files{"a.ts": ").runInContext(vm)"}, "?a.ts:1 a.ts")
	expect(t, "deno eval --quiet import('./s.js')", nil, "s.js")
}

func TestWhatPythonEvaluatesIsLockedOrListed(t *testing.T) {
	const locked, listed = "c.txt lib.py s.py", "?s.py:1 s.py"
	for text, want := range map[string]string{
		`exec(open("c.txt").read())`:                                                 locked,
		`eval (Path(__file__).with_name("c.txt").read_text())`:                       locked,
		"with open('c.txt', 'rb') as f:\n  exec(compile(f.read(), 'c', 'exec'), {})": locked,
		`SourceFileLoader("c", "c.txt").load_module()`:                               locked,
		`builtins.exec(open(name).read())`:                                           listed,
		`eval(text)`:                                                                 listed,
		`exec("import lib")`:                                                         listed,
		"model.eval(); ast.literal_eval(open('c.txt').read())":                       "s.py",
		`ctypes.CDLL("./c.txt"); ctypes.CDLL("libc.so.6"); ctypes.CDLL(None)`:        "c.txt s.py",
		`os.spawnlp(os.P_WAIT, "python", "python", "c.txt")`:                         locked,
		`os.posix_spawnp("python", ["python", "c.txt"], {})`:                         locked,
		`pty.spawn(["python", "c.txt"])`:                                             locked,
	} {
		expect(t, "python s.py", files{"s.py": text, "c.txt": "import lib"}, want)
	}
}

func TestWhatDependsOnAFolderIsLockedOrListed(t *testing.T) {
	for text, want := range map[string]string{
		`os.chdir(os.path.dirname(__file__)); exec(open("x.txt").read())`: "srv/s.py srv/x.txt",
		`os.chdir("srv"); subprocess.run(["python", "x.txt"])`:            "srv/s.py srv/x.txt",
		`os.chdir(where); exec(open("c.txt").read())`:                     "?srv/s.py:1 c.txt srv/s.py",
		`os.chdir(where); subprocess.run(["git", "status"])`:              "srv/s.py",
		`exec(open("c.txt").read() % sys.stdin.read())`:                   "?srv/s.py:1 c.txt srv/s.py",
		`s = "1"; s, t = open("c.txt").read(), 1; exec(s)`:                "?srv/s.py:1 srv/s.py",
		`exec(open("own.txt").read())`:                                    "?srv/s.py:1 own.txt srv/s.py",
	} {
		expect(t, "python srv/s.py", files{"srv/s.py": text, "srv/x.txt": "", "c.txt": "", "own.txt": "print(__file__)"}, want)
	}
}

func TestAPathThatGoesUpTooOftenIsListed(t *testing.T) {
	for steps, want := range map[int]string{3: "c.txt s.py", 40: "?s.py:1 c.txt s.py"} {
		expect(t, "python s.py", files{"s.py": `exec(open("` + strings.Repeat("d/../", steps) + `c.txt").read())`, "c.txt": ""}, want)
	}
}
