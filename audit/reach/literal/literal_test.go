package literal

import (
	"fmt"
	"strings"
	"testing"

	"integrity/audit/tree"
	"integrity/scan/shell"
)

var file, top = tree.Place{Name: "p/a.js"}, tree.Place{Name: "."}

func TestWhatAConfigHookAdds(t *testing.T) {
	const before = `const dir = path.resolve(path.dirname(fileURLToPath(import.meta.url)), "../s"); const all = [dir, "t"]` + "\n"
	for body, want := range map[string]string{
		`c.skills ??= {}; (c.skills.paths ??= []).push(dir)`:                      "[{R/p/../s 2}] []",
		`if (!c.skills.paths.includes(dir)) c.skills?.paths?.unshift(dir + "/a")`: "[{R/p/../s/a 2}] []",
		`c.skills = {...c.skills, paths: [...(c.skills?.paths ?? []), "t"]}`:      "[{t 2}] []",
		`c.skills.paths = all`:               "[{R/p/../s 2} {t 2}] []",
		`c.skills.paths.push(...all, other)`: "[{R/p/../s 2} {t 2} {? 2}] []",
		`c.skills.paths = c.skills.paths || []; log(c.skills.paths[0], x.skills)`: "[] []",
		`const s = c.skills ??= {}; const p = s.paths ??= []; p.push("t")`:        "[{t 2}] []",
		`Object.assign(c, {skills: {paths: ["t"]}})`:                              "[{t 2}] []",
		`c.skills.paths = [...new Set([...c.skills.paths, "t"])]`:                 "[{t 2}] []",
		`for (const p of all) c.skills.paths.push(p)`:                             "[{R/p/../s 2} {t 2}] []",
		`c.mcp.a = {command: ["node", join(dir, "a.js")], type: "local"}`:         "[] [{[node R/p/../s/a.js] []   2}]",
	} {
		names := JavaScript(file, top, []byte(before+"export default () => ({async config(c) { "+body+" }})"))
		if got := strings.NewReplacer(shell.Root, "R", shell.Unknown, "?").Replace(fmt.Sprint(names.Skills, names.Servers)); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestCodeThatIsTooMuchWorkSaysSo(t *testing.T) {
	if names := JavaScript(file, top, []byte("child_process\n"+strings.Repeat("spawn(a,{",
		20_000)+strings.Repeat(`type:"local",`, 20_000)+"config:mcp")); names.Unread != 2 {
		t.Errorf("got line %d", names.Unread)
	}
}

func TestAValueThatDependsOnManyConditionsIsUnknown(t *testing.T) {
	names := Python(file, top, []byte("a = 'x'\n"+strings.Repeat("if b: a = a + a\n", 200)+"subprocess.run(a)"))
	if names.Unread == 0 && !strings.Contains(fmt.Sprint(names.Starts), shell.Unknown) {
		t.Errorf("got %d commands, all known", len(names.Starts))
	}
}

// FuzzNames checks that any text is read to its end, and that what is found has a line of it.
func FuzzNames(f *testing.F) {
	f.Add("(0, eval)(readFile(a).text()); new Script(b).runInContext(c); {Script: d} = vm; process.dlopen(a)")
	f.Add("new Worker(a, {}); Function(a){}")
	f.Add("with open(a) as f: exec(compile(f.read())); os.spawnv(a); CDLL()")
	for _, seed := range []string{
		"Bun.$`a ${b + `${c}`}`.cwd(d)", "a = a + a; spawn(a, [...b], {cwd})", "config: c.skills = {paths: [", `type: "local"`,
		"const f = (a, ...b) => spawn(a ? b : c); for (const x of [1]) f(x)", "def f(self, *a):\n a += [1]\n subprocess.run(a if b else c)",
		`sys.path[:0] = [f"{a}/b"]; subprocess.run((Path(__file__).parents[1] / "a",), cwd=b)`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source := []byte("child_process\n" + text)
		if line := PythonSyntaxError(source); line > 2+strings.Count(text, "\n") {
			t.Errorf("line %d is not in the text", line)
		}
		for _, names := range []Names{JavaScript(file, top, source), Python(file, top, source)} {
			for _, command := range append(names.Starts, names.Servers...) {
				if command.Line < 2 || command.Line > 2+strings.Count(text, "\n") {
					t.Errorf("%+v is not on a line of the text", command)
				}
			}
		}
	})
}
