package reach

import (
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/shell"
)

func (l *launcher) wrapped(dir tree.Place, inner shell.Wrapped) {
	if inner.IsScript {
		l.shellText(dir, shell.Join(inner.Words))
	} else {
		l.command(dir, inner.Words)
	}
}

func (l *launcher) likeEnv(c invocation) { l.wrapped(c.dir, shell.Unwrap("env", c.words[1:])) }

func (l *launcher) shell(c invocation) {
	source, operands := shell.ShellArguments(c.words[1:])
	if len(operands) > 1 && operands[0].Text == "-" {
		operands = operands[1:]
	}
	switch source {
	case shell.InlineScript:
		l.shellText(c.dir, operands[0].Text)
	case shell.ScriptFile:
		l.script(c.dir, operands[0].Text)
		if isScript(c.target()) { // shells differ in which options take a value
			l.script(c.dir, c.target())
		}
	}
	for _, file := range values(c.Arguments, "--rcfile --init-file") {
		l.script(c.dir, file)
	}
}

// windowsShell reads cmd /c, which takes a command as words or as one text.
func (l *launcher) windowsShell(c invocation) {
	if at := slices.IndexFunc(c.words, func(word shell.Word) bool { return isOneOf(word.Text, "/c", "-c") }); at >= 0 {
		l.wrapped(c.dir, shell.Wrapped{Words: c.words[at+1:], IsScript: len(c.words) == at+2})
	} else {
		l.interpreter(c)
	}
}

func (l *launcher) source(c invocation) {
	if len(c.Operands) > 0 && l.isMachineSetup(l.locate(c.dir, c.target())) {
		l.unknown("the machine's own set-up, which a shell sources")
	} else {
		l.interpreter(c)
	}
}

// isMachineSetup holds for a profile, a file of secrets or a virtual environment's script: no two machines have the same.
func (l *launcher) isMachineSetup(file tree.Place) bool {
	name := file.Base()
	return !l.Top().Contains(file) ||
		!l.Tracked(file) && (strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || name == "activate")
}

// shellText follows each command of a shell program. A path that starts with an unknown expansion, as in
// "$(dirname "$0")/server.js", is tried from the working folder and from each of `also`.
func (l *launcher) shellText(dir tree.Place, text string, also ...tree.Place) {
	key := dir.Path + "\x00\x00" + text
	if l.visited[key] {
		return
	}
	l.visited[key] = true
	outer := l.at
	defer func() { l.at = outer }()
	l.at.inScript = true
	commands, err := shell.Outline(text)
	if err != nil {
		l.cannotFollow("a shell script that nests too deep to follow", l.at.file, l.at.line)
	}
	folders := workingFolders{nil: {dir}}
	var before []tree.Place
	for _, c := range commands {
		if outer.inFile && !outer.inScript { // the text is the file's own, and so are its lines
			l.at.line = c.Line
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
			if next := l.locate(dir, destinations[0].Text); l.Is(next, tree.Dir) {
				dir = next
			}
			folders[c.Subshell] = append([]tree.Place{dir}, below[:min(len(below), deepestStack)]...)
			continue
		} else if c.Name == "popd" && len(below) > 0 {
			folders[c.Subshell] = below
			continue
		}
		for _, folder := range append(also, dir) {
			l.command(folder, c.Words)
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
