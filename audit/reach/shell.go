package reach

import (
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/shell"
)

func (f *follower) wrapped(dir tree.Place, inner shell.Wrapped) {
	outer := f.at.assignments
	defer func() { f.at.assignments = outer }()
	f.at.assignments = slices.Concat(outer, inner.Assigns)
	if inner.IsScript {
		f.shellText(dir, shell.Join(inner.Words))
	} else {
		f.command(dir, inner.Words)
	}
}

func (f *follower) likeEnv(c invocation) { f.wrapped(c.dir, shell.Unwrap("env", c.words[1:])) }

func (f *follower) shell(c invocation) {
	source, operands := shell.ShellArguments(c.words[1:])
	if len(operands) > 1 && operands[0].Text == "-" {
		operands = operands[1:]
	}
	switch source {
	case shell.InlineScript:
		f.shellText(c.dir, operands[0].Text)
	case shell.ScriptFile:
		f.script(c.dir, operands[0].Text)
		if isScript(c.target()) { // shells differ in which options take a value
			f.script(c.dir, c.target())
		}
	}
	for _, file := range values(c.Arguments, "--rcfile --init-file") {
		f.script(c.dir, file)
	}
}

// windowsShell reads cmd /c, which takes a command as words or as one text.
func (f *follower) windowsShell(c invocation) {
	if at := slices.IndexFunc(c.words, func(word shell.Word) bool { return isOneOf(word.Text, "/c", "-c") }); at >= 0 {
		f.wrapped(c.dir, shell.Wrapped{Words: c.words[at+1:], IsScript: len(c.words) == at+2})
	} else {
		f.interpreter(c)
	}
}

func (f *follower) source(c invocation) {
	if len(c.Operands) > 0 && f.isMachineSetup(f.locate(c.dir, c.target())) {
		f.unknown("the machine's own set-up, which a shell sources")
	} else {
		f.interpreter(c)
	}
}

// isMachineSetup holds for a profile, a file of secrets or a virtual environment's script: no two machines have the same.
func (f *follower) isMachineSetup(file tree.Place) bool {
	name := file.Base()
	return !f.Top().Contains(file) ||
		!f.Tracked(file) && (strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || name == "activate")
}

// shellText follows each command of a shell program. A path that starts with an unknown expansion, as in
// "$(dirname "$0")/server.js", is tried from the working folder and from each of `also`.
func (f *follower) shellText(dir tree.Place, text string, also ...tree.Place) {
	key := dir.Path + "\x00\x00" + text
	if f.visited[key] {
		return
	}
	f.visited[key] = true
	outer := f.at
	defer func() { f.at = outer }()
	f.at.inScript = true
	commands, err := shell.Outline(text)
	if err != nil {
		f.cannotFollow("a shell script that nests too deep to follow", f.at.file, f.at.line)
	}
	folders := workingFolders{nil: {dir}}
	var before []tree.Place
	for _, c := range commands {
		if outer.inFile && !outer.inScript { // the text is the file's own, and so are its lines
			f.at.line = c.Line
		}
		if c.Filled {
			folders[c.Subshell] = before // this reading replaces the last, and with it any change of folder
		}
		before = folders.in(c.Subshell)
		dir, below := before[0], before[1:]
		for i, word := range c.Words {
			c.Words[i].Text = asPath(word.Text)
		}
		if destinations := c.Destinations(); len(destinations) > 0 {
			if c.Name == "pushd" {
				below = before
			}
			if next := f.locate(dir, destinations[0].Text); f.Is(next, tree.Dir) {
				dir = next
			}
			folders[c.Subshell] = append([]tree.Place{dir}, below[:min(len(below), deepestStack)]...)
			continue
		} else if c.Name == "popd" && len(below) > 0 {
			folders[c.Subshell] = below
			continue
		}
		for _, folder := range append(also, dir) {
			f.wrapped(folder, shell.Wrapped{Words: c.Words, Assigns: c.Assigns})
		}
	}
}

// workingFolders has, for each subshell that changed it, the working folder and then the rest of pushd's stack.
type workingFolders map[*shell.Subshell][]tree.Place

const deepestStack = 64

func (folders workingFolders) in(subshell *shell.Subshell) []tree.Place {
	for folders[subshell] == nil {
		subshell = subshell.Parent
	}
	return folders[subshell]
}

// asPath takes each unknown expansion in a word for the current folder. A word that is all expansion names no file that we know.
func asPath(text string) string {
	if text == shell.Unknown {
		return "$"
	}
	return strings.ReplaceAll(text, shell.Unknown, ".")
}
