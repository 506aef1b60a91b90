package reach

import (
	"bytes"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
)

var (
	// windowsPrograms are the extensions that Windows tries on a program's name.
	windowsPrograms  = []string{".com", ".exe", ".bat", ".cmd"}
	scriptExtensions = []string{".py", ".sh", ".bash", ".rb", ".pl", ".php", ".ps1", ".jar", ".cmd", ".bat"}
)

func isScript(word string) bool {
	return imports.IsCode(word) || slices.Contains(scriptExtensions, path.Ext(word))
}

func isLocalPath(word string) bool { return strings.HasPrefix(word, ".") || tree.IsAbsolute(word) }

func isOneOf(name string, names ...string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// locate finds a path as the config writes it.
func (l *launcher) locate(dir tree.Place, written string) tree.Place {
	return l.Locate(dir, written, l.declared.Config.Expand(written))
}

// searchPath returns the folders of the project in a variable such as PATH.
func (l *launcher) searchPath(dir tree.Place, variable string) (dirs []tree.Place) {
	list := jsonc.ExpandEnv(l.declared.Environment.Get(variable).Str(), func(string) string { return "" })
	for _, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ':' || r == ';' }) {
		if place := l.locate(dir, entry); l.Top().Contains(place) && !tree.IsAnchored(place.Name) {
			dirs = append(dirs, place)
		}
	}
	return dirs
}

// program locks the first word of a command, if it is a file of the project. The machine's own programs are not the project's.
func (l *launcher) program(dir tree.Place, word string) {
	var places []tree.Place
	if strings.ContainsAny(word, `/\`) || jsonc.HasReference(word) {
		places = append(places, l.locate(dir, word))
	} else {
		l.windowsProgram(dir, dir.Child(word)) // Windows looks in the working folder before PATH
		for _, folder := range l.searchPath(dir, "PATH") {
			places = append(places, folder.Child(word))
		}
	}
	for _, place := range places {
		l.windowsProgram(dir, place)
		if real := l.Real(place); l.Top().Contains(real) || l.Personal && isScript(place.Name) {
			l.runs(dir, place, len(places) == 1 && strings.ContainsAny(word, `/\`) && !tree.IsAnchored(place.Name))
		} else if l.Top().Contains(place) && l.TrackedLink(place) {
			asset.AddNew(&l.found.Links, place)
		}
	}
}

// windowsProgram locks the files of the project that Windows would run for a program's path, such as npx.cmd for npx.
func (l *launcher) windowsProgram(dir, program tree.Place) {
	folder := l.Parent(program)
	if !l.Top().Contains(folder) || tree.IsAnchored(folder.Name) {
		return
	}
	name := program.Base()
	for _, entry := range l.List(folder) {
		if len(entry.Name) < len(name) || !strings.EqualFold(entry.Name[:len(name)], name) {
			continue
		}
		rest, file := entry.Name[len(name):], folder.Child(entry.Name)
		// What git does not track, such as npm's shims, is this machine's own, as the programs on PATH are.
		if (isOneOf(rest, windowsPrograms...) || rest == "" && isOneOf(path.Ext(name), windowsPrograms...)) && l.Tracked(file) {
			l.runs(dir, file, false)
		}
	}
}

// script locks the file that a runner is given.
func (l *launcher) script(dir tree.Place, word string) {
	word, _ = imports.FileURL(word)
	if strings.Contains(word, "://") || strings.HasPrefix(word, "npm:") || strings.HasPrefix(word, "jsr:") {
		l.unknown("a script that is fetched")
		return
	}
	l.runs(dir, l.locate(dir, word), isScript(word) && !strings.ContainsAny(word, " ="))
}

// runs locks a file that is executed, and what it goes on to load.
func (l *launcher) runs(dir, file tree.Place, noteIfAbsent bool) {
	if !l.Is(file, tree.File) {
		if noteIfAbsent && l.inOwnFolder && !l.at.inFile && l.Is(file, tree.Missing) && !l.Tracked(file) {
			l.found.Missing = append(l.found.Missing, file.Name)
		}
		return
	}
	if l.visited[dir.Path+"\x00"+file.Path] {
		return
	}
	l.visited[dir.Path+"\x00"+file.Path] = true
	asset.AddNew(&l.found.Entries, file) // the closure parses only what is JavaScript
	head, _ := l.Read(file, 128)
	shebang, _, _ := strings.Cut(string(head), "\n")
	if !strings.HasPrefix(shebang, "#!") {
		shebang = ""
	}
	switch ext := filepath.Ext(file.Path); {
	case ext == ".py" || strings.Contains(shebang, "python"):
		l.pythonImports(file, append(l.pythonPath(dir), l.Parent(file)))
	case ext == ".sh" || ext == ".bash" || strings.Contains(shebang, "sh"):
		outer := l.at
		l.at = location{file: file, inFile: true}
		l.shellText(dir, string(l.readScript(file)), l.Parent(file))
		l.at = outer
	}
}

// readScript reads a file to find what it goes on to run. What lies past the limit is not followed, and is listed as such.
func (l *launcher) readScript(file tree.Place) []byte {
	text, whole := l.Read(file, imports.MaxSize)
	if !whole {
		l.cannotFollow("what "+file.Name+" runs, as it is too large to follow", file, 0)
	}
	return text
}

// readTOML reads a runner's settings. A file that is not there has none.
func (l *launcher) readTOML(file tree.Place) (settings map[string]any) {
	if err := toml.Unmarshal(bytes.TrimPrefix(l.readScript(file), []byte("\ufeff")), &settings); err != nil {
		line := 0
		if syntaxError, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntaxError.Position()
		}
		l.cannotFollow("what "+file.Name+" runs, as it is not valid TOML", file, line)
	}
	return settings
}
