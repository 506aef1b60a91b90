package reach

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

// unglue parts -mMODULE and -cCODE, with any switches before the letter, into two words.
func unglue(words []shell.Word) []shell.Word {
	for i, word := range words {
		if at := 1 + strings.IndexAny(word.Text, "mcWX"); i > 0 && isShortOption(word.Text) && at > 0 && at < len(word.Text) &&
			strings.Contains("mc", word.Text[at-1:at]) {
			return slices.Concat(words[:i], shell.Literals([]string{word.Text[:at], word.Text[at:]}), words[i+1:])
		} else if IsScript(word.Text) || word.Text == "-m" || word.Text == "-c" {
			break
		}
	}
	return words
}

func (f *follower) python(c invocation) {
	if words := unglue(c.words); len(words) > len(c.words) && strings.HasPrefix(c.name, "py") {
		c = runnerOf(c.name).read(invocation{name: c.name, dir: c.dir, words: words}, words[1:])
	}
	switch {
	case len(c.Operands) == 0 || c.target() == "-":
		f.standardInput(inPython, c.dir)
	case c.has("-c"):
		f.inline(inPython, c.dir, c.target())
	case c.has("-m --module"):
		f.dependsOnFolder()
		if isComputed(c.target()) {
			f.cannotFollow("a computed import")
		} else if r := runnerOf(c.target()); !f.newPython(c.dir).module(c.target()) {
			if r.isOther {
				f.unknownTool("a Python module that is not in the project")
			}
			f.run(r, c.target(), c.dir, c.Operands)
		}
	default:
		f.scriptIn(inPython, c.dir, c.target())
		f.runs(inPython, c.dir, f.place(c.dir, c.target()).Child("__main__.py"), nil)
	}
}

// pythonServer reads uvicorn and the like, which are given server.py or package.module:app.
func (f *follower) pythonServer(c invocation) {
	found := false
	for _, word := range c.words[1:] {
		name, _, hasObject := strings.Cut(strings.TrimPrefix(word.Text, "--app="), ":")
		if path.Ext(name) == ".py" || isComputed(name) && word.Text == c.target() {
			found = true
			f.scriptIn(inPython, c.dir, name)
		} else if hasObject {
			found = f.newPython(f.within(c.dir, shell.Split(c.words[1:], "--app-dir --chdir"), "--app-dir --chdir")).module(name) || found
		}
	}
	if !found {
		f.unknownTool("the application that " + c.name + " looks for")
	}
}

// pythonProject reads `uv run` and the like, which take a script, a command, or a program that pyproject.toml defines.
func (f *follower) pythonProject(c invocation) {
	defer f.keep()()
	f.envFiles(c.dir, c.Arguments, "--env-file")
	for folder := range f.UpToTop(f.within(c.dir, c.Arguments, "--project")) { // it says where packages and interpreters come from
		if settings := folder.Child("uv.toml"); c.name == "uv" && f.Is(settings, tree.File) && f.Tracked(settings) {
			f.lock(settings)
		}
	}
	f.projectEnvironment(c)
	switch {
	case len(c.Operands) == 0:
	case c.target() == "tool":
		f.unknown("what uv fetches")
	case path.Ext(c.target()) == ".py" || c.has("-m --module --script"):
		f.python(c)
	default:
		project := f.within(c.dir, c.Arguments, "--project")
		if !f.pythonProgram(c.dir, project, c.Operands) && runnerOf(c.target()).isOther && !strings.Contains(c.target(), "/") {
			f.unknownTool("what " + c.name + " fetches or builds")
		}
	}
}

// pythonProgram follows a command, and reports whether a project's pyproject.toml defines its program.
func (f *follower) pythonProgram(dir, project tree.Place, words []shell.Word) bool {
	defined := f.pythonEntryPoint(project, words[0].Text)
	if !defined {
		f.command(dir, words)
	}
	return defined
}

// pythonEntryPoint follows a program that the nearest pyproject.toml defines, and reports whether there is one.
func (f *follower) pythonEntryPoint(dir tree.Place, name string) (defined bool) {
	defer f.keep()()
	for project := range f.UpToTop(dir) {
		file := project.Child("pyproject.toml")
		if !f.Is(file, tree.File) {
			continue
		}
		settings := f.readTOML(file)
		for _, table := range []string{"project.scripts", "project.gui-scripts", "project.entry-points.console_scripts", "tool.poetry.scripts"} {
			programs := settings
			for key := range strings.SplitSeq(table, ".") {
				programs, _ = programs[key].(map[string]any)
			}
			if programs[name] == nil {
				continue
			}
			entryPoint, _ := programs[name].(string)
			module, _, _ := strings.Cut(entryPoint, ":")
			before, _, _ := strings.Cut(string(f.readScript(file)), entryPoint)
			defined, f.at.file, f.at.line = true, file, strings.Count(before, "\n")+1
			f.steer(asset.Steer{Source: file, Name: table + "." + name, Digest: jsonc.Digest(entryPoint), Line: f.at.line})
			if !f.newPython(project).module(strings.TrimSpace(module)) {
				f.unknown("an entry point whose module is not found")
			}
		}
		break
	}
	return defined
}

// pythonTool reads a uvx or a pipx that names no package to run, as in uvx python s.py.
func (f *follower) pythonTool(c invocation) {
	f.builder(c)
	if !f.handsOver(c) && IsScript(c.target()) {
		f.script(c.dir, c.target())
	}
}
