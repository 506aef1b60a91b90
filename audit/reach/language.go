package reach

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/reach/imports"
	"integrity/audit/store/launcher"
	"integrity/scan/shell"
)

// language is what a script is read as.
type language string

const (
	// byName leaves it to the file's first line and its extension. A file that is still byName then is a binary.
	byName language = ""
	// asProgram is byName for a file that is executed: a shell takes one of text, with no such line, for a script of its own.
	asProgram    language = "program"
	inShell      language = "shell"
	inPython     language = "Python"
	inJavaScript language = "JavaScript"
)

// IsScript reports whether a file, by its name, is one that a runner may be given.
func IsScript(word string) bool { return languageOf(word, "") != byName || path.Ext(word) == ".jar" }

func languageOf(name, shebang string) language {
	for word := range strings.FieldsSeq(strings.TrimPrefix(shebang, "#!")) {
		switch program := strings.TrimRight(launcher.ProgramName(word), "0123456789."); {
		case shell.IsShell(program):
			return inShell
		case program == "python" || program == "pypy" || program == "uv":
			return inPython
		case slices.Contains(javaScriptRunners, program):
			return inJavaScript
		case notationOf(language(program)) != nil:
			return language(program)
		}
	}
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".sh", ".bash", ".zsh":
		return inShell
	case ".py":
		return inPython
	case ".rb":
		return "ruby"
	case ".pl":
		return "perl"
	case ".ps1":
		return "pwsh"
	case ".cmd", ".bat":
		return "cmd"
	case ".php", ".lua":
		return language(extension[1:])
	}
	if imports.IsCode(name) {
		return inJavaScript
	} else if shebang != "" {
		return "other"
	}
	return byName
}
