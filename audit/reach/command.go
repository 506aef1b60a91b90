package reach

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

// follower works out which files of the project a command line runs. Data files and folders among its arguments are not wanted.
type follower struct {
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
	// assignments are the NAME=value words of the wrappers around the command.
	assignments []string
}

func (f *follower) follow() {
	for _, dir := range f.declared.Folders {
		f.inOwnFolder = dir == f.declared.Config.Folder
		if f.declared.Cwd != "" {
			dir = f.locate(dir, f.declared.Cwd)
		}
		nodeOptions := strings.Fields(f.declared.Environment.Get("NODE_OPTIONS").Str())
		f.preloads(dir, shell.Split(shell.Literals(nodeOptions), preloadOptions))
		f.command(dir, shell.Literals(f.declared.Words))
	}
}

func (f *follower) command(dir tree.Place, words []shell.Word) {
	if len(words) == 0 || f.Err() != nil {
		return
	}
	f.program(dir, words[0].Text)
	if f.launch(dir, words) {
		return
	}
	name := launcher.ProgramName(words[0].Text)
	if inner := shell.Unwrap(name, words[1:]); len(inner.Words) > 0 {
		f.wrapped(dir, inner)
	} else {
		f.run(runnerOf(name), name, dir, words)
	}
}

// unknownProgram may be a wrapper or a runner of which nothing is known.
func (f *follower) unknownProgram(c invocation) {
	for i, word := range c.words[1:] {
		before, name := c.words[i].Text, launcher.ProgramName(word.Text)
		handedOver := before == "--" || before == "exec"
		if isCommonRunner(name) || handedOver && runnerOf(name).takesScript || before == "--" && strings.Contains(word.Text, "/") {
			f.command(c.dir, c.words[i+1:])
			return
		}
		f.quotedCommand(c.dir, word.Text)
	}
	// What a program of the project's own is given is data, unless it is told to run it.
	if len(c.Operands) == 0 || strings.ContainsAny(c.words[0].Text, `/\`) && !slices.Contains(c.subcommands, c.words[1].Text) {
		return
	}
	if file, _, named := strings.Cut(c.target(), ".py:"); named { // server.py:app
		f.script(c.dir, file+".py")
	} else if isScript(c.target()) {
		f.script(c.dir, c.target())
	}
}

// isCommonRunner holds for the names that mean a runner even among the arguments of an unknown program.
func isCommonRunner(name string) bool {
	return slices.Contains(javaScriptRunners, name) ||
		slices.Contains([]string{"sh", "bash", "zsh", "dash", "python", "python3", "npx", "bunx", "uv", "uvx"}, name)
}

// quotedCommand follows an argument that is a whole command line, as a proxy takes one, and reports whether it was.
func (f *follower) quotedCommand(dir tree.Place, word string) bool {
	first, _, spaced := strings.Cut(word, " ")
	if !spaced || !isCommonRunner(launcher.ProgramName(first)) {
		return false
	}
	f.shellText(dir, word)
	return true
}

// unknown lists what the command that is being followed would fetch or build. A script file's own downloads are not listed.
func (f *follower) unknown(what string) {
	if f.inOwnFolder && !f.at.inFile {
		f.cannotFollow(what, f.at.file, f.at.line)
	}
}

func (f *follower) cannotFollow(what string, file tree.Place, line int) {
	f.found.Unknowns = append(f.found.Unknowns, imports.Unknown{What: what, File: file, Line: line})
}
