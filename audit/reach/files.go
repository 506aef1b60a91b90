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
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
)

var scriptExtensions = []string{".py", ".sh", ".bash", ".rb", ".pl", ".php", ".ps1", ".jar", ".cmd", ".bat"}

func isScript(word string) bool {
	return imports.IsCode(word) || slices.Contains(scriptExtensions, path.Ext(word))
}

func isLocalPath(word string) bool { return strings.HasPrefix(word, ".") || tree.IsAbsolute(word) }

func isOneOf(name string, names ...string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// locate finds a path as the config writes it.
func (f *follower) locate(dir tree.Place, written string) tree.Place {
	return f.Locate(dir, written, f.declared.Config.Expand(written))
}

// searchPath returns the folders of the project in a variable such as PATH.
func (f *follower) searchPath(dir tree.Place, variable string) (dirs []tree.Place) {
	list := jsonc.ExpandEnv(f.declared.Environment.Get(variable).Str(), func(string) string { return "" })
	for _, entry := range strings.FieldsFunc(list, func(r rune) bool { return r == ':' || r == ';' }) {
		if place := f.locate(dir, entry); f.Top().Contains(place) && !tree.IsAnchored(place.Name) {
			dirs = append(dirs, place)
		}
	}
	return dirs
}

// program locks the first word of a command, if it is a file of the project. The machine's own programs are not the project's.
func (f *follower) program(dir tree.Place, word string) {
	var places []tree.Place
	if strings.ContainsAny(word, `/\`) || jsonc.HasReference(word) {
		places = append(places, f.locate(dir, word))
	} else {
		f.windowsProgram(dir, dir.Child(word)) // Windows looks in the working folder before PATH
		for _, folder := range f.searchPath(dir, "PATH") {
			places = append(places, folder.Child(word))
		}
	}
	for _, place := range places {
		f.windowsProgram(dir, place)
		if real := f.Real(place); f.Top().Contains(real) || f.Personal && isScript(place.Name) {
			f.runs(dir, place, len(places) == 1 && strings.ContainsAny(word, `/\`) && !tree.IsAnchored(place.Name))
		} else if f.Top().Contains(place) && f.TrackedLink(place) {
			asset.AddNew(&f.found.Links, place)
		}
	}
}

// windowsProgram locks the files of the project that Windows would run for a program's path, such as npx.cmd for npx.
func (f *follower) windowsProgram(dir, program tree.Place) {
	folder := f.Parent(program)
	if !f.Top().Contains(folder) || tree.IsAnchored(folder.Name) {
		return
	}
	name := program.Base()
	for _, entry := range f.List(folder) {
		if len(entry.Name) < len(name) || !strings.EqualFold(entry.Name[:len(name)], name) {
			continue
		}
		rest, file := entry.Name[len(name):], folder.Child(entry.Name)
		// What git does not track, such as npm's shims, is this machine's own, as the programs on PATH are.
		if (isOneOf(rest, launcher.WindowsExtensions...) || rest == "" && isOneOf(path.Ext(name), launcher.WindowsExtensions...)) &&
			f.Tracked(file) {
			f.runs(dir, file, false)
		}
	}
}

// script locks the file that a runner is given.
func (f *follower) script(dir tree.Place, word string) {
	word, _ = imports.FileURL(word)
	if strings.Contains(word, "://") || strings.HasPrefix(word, "npm:") || strings.HasPrefix(word, "jsr:") {
		f.unknown("a script that is fetched")
		return
	}
	f.runs(dir, f.locate(dir, word), isScript(word) && !strings.ContainsAny(word, " ="))
}

// runs locks a file that is executed, and what it goes on to load.
func (f *follower) runs(dir, file tree.Place, noteIfAbsent bool) {
	if !f.Is(file, tree.File) {
		if noteIfAbsent && f.inOwnFolder && !f.at.inFile && f.Is(file, tree.Missing) && !f.Tracked(file) {
			f.found.Missing = append(f.found.Missing, file.Name)
		}
		return
	}
	if f.visited[dir.Path+"\x00"+file.Path] {
		return
	}
	f.visited[dir.Path+"\x00"+file.Path] = true
	asset.AddNew(&f.found.Entries, file) // the closure parses only what is JavaScript
	head, _ := f.Read(file, 128)
	shebang, _, _ := strings.Cut(string(head), "\n")
	if !strings.HasPrefix(shebang, "#!") {
		shebang = ""
	}
	switch ext := filepath.Ext(file.Path); {
	case ext == ".py" || strings.Contains(shebang, "python"):
		f.pythonImports(file, append(f.pythonPath(dir), f.Parent(file)))
	case ext == ".sh" || ext == ".bash" || strings.Contains(shebang, "sh"):
		outer := f.at
		f.at = location{file: file, inFile: true}
		f.shellText(dir, string(f.readScript(file)), f.Parent(file))
		f.at = outer
	}
}

// readScript reads a file to find what it goes on to run. What lies past the limit is not followed, and is listed as such.
func (f *follower) readScript(file tree.Place) []byte {
	text, whole := f.Read(file, imports.MaxSize)
	if !whole {
		f.cannotFollow("what "+file.Name+" runs, as it is too large to follow", file, 0)
	}
	return text
}

// readTOML reads a runner's settings. A file that is not there has none.
func (f *follower) readTOML(file tree.Place) (settings map[string]any) {
	if err := toml.Unmarshal(bytes.TrimPrefix(f.readScript(file), []byte("\ufeff")), &settings); err != nil {
		line := 0
		if syntaxError, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntaxError.Position()
		}
		f.cannotFollow("what "+file.Name+" runs, as it is not valid TOML", file, line)
	}
	return settings
}
