package reach

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"integrity/audit/reach/imports"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

// language is what a script is read as.
type language string

const (
	// byName leaves it to the file's first line and its extension. A file that is still byName then is a binary.
	byName       language = ""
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
		case loadingWords(language(program)) != nil:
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

// loadingWords are those with which a language that is not followed can load a file or start a program.
func loadingWords(lang language) []string {
	switch lang {
	case "ruby", "perl", "php", "lua":
		return []string{"require", "include", "load", "use ", "do ", "dofile", "eval", "exec", "system", "spawn", "popen", "proc_open", "`"}
	case "pwsh", "cmd", "other":
		return []string{""} // any line may be a command
	}
	return nil
}

// otherLanguage lists a script at its first line that may lead to more code.
func (f *follower) otherLanguage(lang language, file tree.Place) {
	type read tree.Place
	if !f.first(read(file)) {
		return
	}
	number := 0
	for line := range bytes.Lines(f.readScript(file)) {
		number++
		text := strings.ToLower(strings.TrimLeft(string(bytes.TrimSpace(line)), "@\ufeff"))
		isInert := text == "" || slices.ContainsFunc([]string{"#", "//", "::", "rem ", "echo off"}, func(start string) bool {
			return strings.HasPrefix(text, start)
		})
		if !isInert && slices.ContainsFunc(loadingWords(lang), func(word string) bool { return strings.Contains(text, word) }) {
			f.cannotFollowAt("what is loaded in a language that is not followed", file, number)
			return
		}
	}
}
