package reach

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

// launcher works out which files of the project a command line runs. Data files and folders among its arguments are not wanted.
type launcher struct {
	*tree.Tree
	resolver *imports.Resolver
	found    *Reach
	declared asset.Command
	at       location
	// inOwnFolder is set while the command is followed from the folder of its config, and not from another in which the agent may be open.
	inOwnFolder bool
	// visited holds the scripts that were already read, since they can call each other.
	visited map[string]bool
}

// location is where the command that is being followed is written.
type location struct {
	file tree.Place
	line int
	// inScript is set in any shell text. inFile is set in a script file, and in all that it runs.
	inScript, inFile bool
}

func (l *launcher) follow() {
	for _, dir := range l.declared.Folders {
		l.inOwnFolder = dir == l.declared.Config.Folder
		if l.declared.Cwd != "" {
			dir = l.locate(dir, l.declared.Cwd)
		}
		nodeOptions := strings.Fields(l.declared.Environment.Get("NODE_OPTIONS").Str())
		l.preloads(dir, shell.Split(shell.Literals(nodeOptions), preloadOptions))
		l.command(dir, shell.Literals(l.declared.Words))
	}
}

// programName is the same on every system, as a lock must be. So it reads a name as Windows would.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if slices.Contains(windowsPrograms, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

func (l *launcher) command(dir tree.Place, words []shell.Word) {
	if len(words) == 0 || l.Err() != nil {
		return
	}
	l.program(dir, words[0].Text)
	name := programName(words[0].Text)
	if inner := shell.Unwrap(name, words[1:]); len(inner.Words) > 0 {
		l.wrapped(dir, inner)
	} else {
		l.run(runnerOf(name), name, dir, words)
	}
}

// unknownProgram may be a wrapper or a runner of which nothing is known.
func (l *launcher) unknownProgram(c invocation) {
	for i, word := range c.words[1:] {
		before, name := c.words[i].Text, programName(word.Text)
		handedOver := before == "--" || before == "exec"
		if isCommonRunner(name) || handedOver && runnerOf(name).takesScript || before == "--" && strings.Contains(word.Text, "/") {
			l.command(c.dir, c.words[i+1:])
			return
		}
		l.quotedCommand(c.dir, word.Text)
	}
	// What a program of the project's own is given is data, unless it is told to run it.
	if len(c.Operands) == 0 || strings.ContainsAny(c.words[0].Text, `/\`) && !slices.Contains(c.subcommands, c.words[1].Text) {
		return
	}
	if file, _, named := strings.Cut(c.target(), ".py:"); named { // server.py:app
		l.script(c.dir, file+".py")
	} else if isScript(c.target()) {
		l.script(c.dir, c.target())
	}
}

// isCommonRunner holds for the names that mean a runner even among the arguments of an unknown program.
func isCommonRunner(name string) bool {
	return slices.Contains(javaScriptRunners, name) ||
		slices.Contains([]string{"sh", "bash", "zsh", "dash", "python", "python3", "npx", "uv"}, name)
}

// quotedCommand follows an argument that is a whole command line, as a proxy takes one, and reports whether it was.
func (l *launcher) quotedCommand(dir tree.Place, word string) bool {
	first, _, spaced := strings.Cut(word, " ")
	if !spaced || !isCommonRunner(programName(first)) {
		return false
	}
	l.shellText(dir, word)
	return true
}

// unknown lists what the command that is being followed would fetch or build. A script file's own downloads are not listed.
func (l *launcher) unknown(what string) {
	if l.inOwnFolder && !l.at.inFile {
		l.cannotFollow(what, l.at.file, l.at.line)
	}
}

func (l *launcher) cannotFollow(what string, file tree.Place, line int) {
	l.found.Unknowns = append(l.found.Unknowns, imports.Unknown{What: what, File: file, Line: line})
}

// fetches records the packages that an option names, or else the first operand.
func (l *launcher) fetches(c invocation, options shell.OptionNames, floats func(spec string) bool) {
	specs := values(c.Arguments, options)
	if len(specs) == 0 && len(c.Operands) > 0 {
		specs = []string{c.target()}
	}
	for _, spec := range specs {
		fetch := Fetch{Launcher: c.name, Spec: spec, Floats: floats(spec)}
		if !l.at.inScript {
			fetch.Command = l.declared.Words
		}
		if key := fmt.Sprint("fetch ", c.name, " ", l.at.inScript, spec); l.inOwnFolder && !l.visited[key] {
			l.visited[key] = true
			l.found.Fetches = append(l.found.Fetches, fetch)
		}
	}
}
