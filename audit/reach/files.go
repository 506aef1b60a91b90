package reach

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/reach/literal"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

// program locks the first word of a command if it is a file of the project, and reports whether it is. The machine's programs are not.
func (f *follower) program(dir tree.Place, words []shell.Word) (isOwn bool) {
	var places []tree.Place
	word := words[0].Text
	isPath := strings.ContainsAny(word, `/\`)
	switch {
	case word == shell.Unknown:
		f.cannotFollow("a computed command")
	case isPath || isComputed(word) || jsonc.HasReference(word):
		places = f.files(dir, word)
	default:
		f.windowsProgram(dir, dir.Child(word)) // Windows looks in the working folder before PATH
		f.trackedProgram(dir, word, words[1:])
		for _, folder := range f.searchPath(dir, "PATH") {
			if place := folder.Child(word); f.Tracked(place) || !f.at.inScript {
				places = append(places, place)
			} else if f.Is(place, tree.File) && !f.virtualEnvironment(place) && !(f.at.ownOnly && f.isDependencyFile(place)) {
				f.unknown("a program on PATH that git does not track")
			}
		}
	}
	for _, place := range places {
		f.windowsProgram(dir, place)
		if f.virtualEnvironment(place); f.Top().Contains(f.Real(place)) || f.Personal && IsScript(place.Name) {
			f.runs(asProgram, dir, place, words[1:])
			if isPath && !tree.IsAnchored(place.Name) {
				f.noteIfAbsent(place)
			}
			isOwn = isOwn || isPath && f.Tracked(place)
		} else {
			f.linksOut(place)
		}
	}
	return isOwn
}

// linksOut takes the links of the repository on the way to a program of the machine. It locks those that git tracks.
func (f *follower) linksOut(program tree.Place) {
	if !f.Top().Contains(program) {
		return
	}
	for _, path := range f.Resolve(program).Links {
		switch link := f.Move(f.Project(), path); {
		case !f.Top().Contains(link):
		case f.TrackedLink(link):
			asset.AddNew(&f.found.Links, link)
		case !f.virtualEnvironment(program):
			f.unknownTool("a program behind a link that git does not track")
		}
	}
}

// windowsProgram locks the files of the project that Windows would run for a program's path, such as npx.cmd for npx.
func (f *follower) windowsProgram(dir, program tree.Place) {
	type tried tree.Place
	folder := f.Parent(program)
	if !f.inRepository(folder) || !f.first(tried(program)) {
		return
	}
	name, entries := program.Base(), f.List(folder)
	f.spend(len(entries) / 16)
	for _, entry := range entries {
		if len(entry.Name) < len(name) || !strings.EqualFold(entry.Name[:len(name)], name) {
			continue
		}
		rest, file := entry.Name[len(name):], folder.Child(entry.Name)
		// What git does not track, such as npm's shims, is this machine's own, as the programs on PATH are.
		if (tree.IsOneOf(rest, launcher.WindowsExtensions...) || rest == "" && tree.IsOneOf(path.Ext(name), launcher.WindowsExtensions...)) &&
			f.Tracked(file) {
			f.runs(byName, dir, file, nil)
		}
	}
}

// script locks the file that a runner is given.
func (f *follower) script(dir tree.Place, word string, arguments ...shell.Word) {
	f.scriptIn(byName, dir, word, arguments...)
}

// scriptIn is script for a runner that reads any file as its own language.
func (f *follower) scriptIn(lang language, dir tree.Place, word string, arguments ...shell.Word) {
	word, _ = imports.FileURL(word)
	if strings.Contains(word, "://") || strings.HasPrefix(word, "npm:") || strings.HasPrefix(word, "jsr:") {
		f.unknown("a script that is fetched")
		return
	} else if word == "/dev/stdin" || word == "/dev/fd/0" {
		f.standardInput(cmp.Or(lang, inShell), dir)
		return
	}
	for _, file := range f.files(dir, word) {
		if f.runs(lang, dir, file, arguments); (IsScript(word) || lang == inShell && f.at.inFile) && !strings.ContainsAny(word, " =") {
			f.noteIfAbsent(file)
		}
	}
}

// noteIfAbsent tells of a file that git would not bring. A script may well build it, or test for it, before it runs it.
func (f *follower) noteIfAbsent(file tree.Place) {
	switch {
	case !f.inOwnFolder || f.at.ownOnly || !f.Is(file, tree.Missing) || f.Tracked(file):
	case !f.at.inFile:
		f.found.Missing = append(f.found.Missing, file.Name)
	default:
		f.cannotFollow("a program that is not installed or built")
	}
}

// runs locks a file that is executed, and what it goes on to load.
func (f *follower) runs(lang language, dir, file tree.Place, arguments []shell.Word) {
	defer f.keep()()
	if !f.Is(file, tree.File) || f.passesOver(file) || !f.descend() {
		return
	}
	f.at.file, f.at.line, f.at.inFile = file, 1, true
	if isExecuted := lang == asProgram; isExecuted || lang == byName {
		shebang := f.shebang(file)
		if lang = languageOf(file.Path, shebang); lang == byName && isExecuted && f.isText(file) {
			lang = inShell
		}
		f.interpreterLine(dir, shebang, lang)
	}
	f.enter(file)
	switch lang {
	case inJavaScript:
		f.walk().AddCode(file)
		asset.AddNew(&f.javaScriptFolders, dir)
	case inPython:
		f.pythonScript(dir, file)
	case inShell:
		name := literal.PathOf(file)
		f.outline(dir, shell.Source{Name: name, Text: string(f.readScript(file))}, append([]string{name}, shell.Texts(arguments)...))
	case byName:
	default:
		f.otherLanguage(lang, dir, file)
	}
}

// shebang is the first line of a file, if that names its interpreter.
func (f *follower) shebang(file tree.Place) string {
	head, _ := f.Read(file, 256)
	if line, _, _ := strings.Cut(strings.TrimPrefix(string(head), "\ufeff"), "\n"); strings.HasPrefix(line, "#!") {
		return line
	}
	return ""
}

// isText tells a script from a binary by its first bytes.
func (f *follower) isText(file tree.Place) bool {
	head, _ := f.Read(file, 256)
	return len(head) > 0 && !slices.ContainsFunc(head, func(c byte) bool { return c < '\t' || c == 0x7f })
}

// isProgram reports whether a word is the path of a file of the project that can be run by itself: a script or a binary.
func (f *follower) isProgram(dir tree.Place, word string) bool {
	if !strings.Contains(word, "/") || isComputed(word) || strings.Contains(word, "://") {
		return false
	}
	file := f.place(dir, word)
	if !f.inRepository(file) || !f.Is(file, tree.File) {
		return false
	}
	head, _ := f.Read(file, 4)
	return f.shebang(file) != "" || slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00"}, string(head))
}

// interpreterLine follows what a script's first line names of the project: its interpreter, or a module to preload.
func (f *follower) interpreterLine(dir tree.Place, shebang string, lang language) {
	words := strings.Fields(strings.TrimPrefix(shebang, "#!"))
	if lang == inJavaScript && f.first("options\x00"+dir.Path+shebang+f.mode()) {
		f.nodeOptions(dir, shebang)
	}
	for _, word := range words {
		if !tree.IsAnchored(word) && f.isProgram(dir, word) && f.first("interpreter\x00"+dir.Path+word+f.mode()) {
			f.script(dir, word)
		} else if tree.IsAbsolute(word) {
			f.linksOut(f.place(dir, word))
		}
	}
}

// standardInput follows the script that an interpreter with no operand reads.
func (f *follower) standardInput(lang language, dir tree.Place) {
	defer f.keep()()
	text, file := f.at.input, f.at.inputFile
	switch f.at.input, f.at.inputFile = "", ""; {
	case file != "":
		f.scriptIn(lang, dir, file)
	case text == shell.Unknown:
		f.cannotFollow("a script that is piped to its interpreter")
	case text != "":
		f.inline(lang, dir, text)
	}
}

// inline follows code that stands in a command, and so is locked with it.
func (f *follower) inline(lang language, dir tree.Place, text string) {
	switch {
	case lang == inShell:
		f.shellText(dir, text)
	case strings.TrimSpace(text) == shell.Unknown:
		f.cannotFollow("computed code")
	case lang == inPython:
		f.pythonText(dir, text)
	case lang == inJavaScript:
		f.javaScriptText(dir, text)
	case f.loadedBy(lang, dir, dir, text) > 0:
		f.cannotFollow(loadsInOtherLanguage)
	}
}

// readScript reads a file to find what it goes on to run. What lies past the limit is not followed, and is listed as such.
func (f *follower) readScript(file tree.Place) []byte {
	text, whole := f.Read(file, tree.LargeFile)
	if !whole {
		if f.endTurn == nil {
			f.endTurn = tree.LongTurn()
		}
		text, whole = f.Read(file, imports.MaxSize)
	}
	if !whole {
		f.tooLarge(file)
	}
	return text
}

// readTOML reads a runner's settings. A file that is not there has none.
func (f *follower) readTOML(file tree.Place) map[string]any {
	settings, err := f.resolver.TOML(file)
	if err != nil && err.Limit {
		f.tooLarge(file)
	} else if err != nil {
		f.cannotFollowAt("what "+file.Name+" runs, as it is not valid TOML", file, err.Line)
	}
	return settings
}

func (f *follower) tooLarge(file tree.Place) {
	f.cannotFollowAt("what "+file.Name+" runs, as it is too large to follow", file, 0)
}
