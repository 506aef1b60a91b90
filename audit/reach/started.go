package reach

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/reach/literal"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan/shell"
)

// code follows what the JavaScript that was reached imports and starts, until that leads to no more of it.
func (f *follower) code() {
	f.declared, f.inOwnFolder = asset.Command{}, true
	if len(f.javaScriptFolders) == 0 || f.item.Hosted {
		asset.AddNew(&f.javaScriptFolders, f.Project())
	}
	for more := true; more; {
		more = false
		for _, walk := range []*imports.Walk{f.withPackages, f.ownOnly} {
			for _, file := range walk.Parse() {
				if _, inPackage := lockfile.PackageOf(file.Name); inPackage {
					continue
				}
				more = true
				f.at = location{file: file, inFile: true, ownOnly: walk == f.ownOnly, variables: declaredVariables(f.declared)}
				for _, dir := range f.javaScriptFolders {
					f.startedBy(inJavaScript, dir, f.resolver.Names(file), true)
				}
				if f.item.Kind == lockfile.Plugin && walk == f.withPackages {
					f.addedBy(f.resolver.Names(file))
				}
			}
		}
	}
}

// inlineNames reads code that stands in a command as if it were a file in the working folder.
func (f *follower) inlineNames(lang language, dir tree.Place, text string) literal.Names {
	if lang == inPython {
		return literal.Python(dir.Child("-"), f.Top(), []byte(text))
	}
	return literal.JavaScript(dir.Child("-"), f.Top(), []byte(text))
}

// startedBy follows the files that code evaluates, as it would imports, and the processes that it starts to the project's own scripts.
// ownLines says that the code is a whole file.
func (f *follower) startedBy(lang language, dir tree.Place, names literal.Names, ownLines bool) {
	defer f.keep()()
	// Whether the code changes folder before or after is not known, so each is tried.
	dirs := []tree.Place{dir}
	for _, folder := range names.Folders {
		const mostFolders = 8
		if isComputed(folder.Value) || len(dirs) > mostFolders {
			f.at.lost = true
		} else {
			asset.AddNew(&dirs, f.place(dir, folder.Value))
		}
	}
	for _, dir := range dirs {
		f.startedIn(lang, dir, names, ownLines)
	}
}

// dependsOnLocation holds for code from another folder that loads or names files from its own, which it takes to be its evaluator's.
func (f *follower) dependsOnLocation(file tree.Place) bool {
	if f.Parent(file) == f.Parent(f.at.file) {
		return false
	}
	text := string(f.readScript(file))
	return slices.ContainsFunc([]string{"require(", "import(", "__file__", "__dirname", "__filename"}, func(word string) bool {
		return strings.Contains(text, word)
	})
}

func (f *follower) startedIn(lang language, dir tree.Place, names literal.Names, ownLines bool) {
	defer f.keep()()
	moveTo := func(line int) {
		if ownLines {
			f.at.line = line
		}
	}
	for _, code := range names.Evaluated {
		if moveTo(code.Line); code.Value == shell.Unknown {
			f.cannotFollow("computed code")
			continue
		}
		for _, file := range f.files(dir, code.Value) {
			if slices.Contains(names.Pasted, code) && f.dependsOnLocation(file) {
				f.cannotFollow("computed code")
			}
			f.runs(lang, dir, file, nil)
		}
	}
	f.at.ownOnly, f.at.input, f.at.inputFile = true, "", ""
	for _, command := range names.Starts {
		moveTo(command.Line)
		f.started(dir, command)
	}
	for _, script := range names.Scripts {
		moveTo(script.Line)
		f.script(dir, script.Value, shell.Literal(shell.Unknown))
	}
	if names.Unread > 0 {
		moveTo(names.Unread)
		f.cannotFollow("what is started by code too involved to follow")
	}
}

func (f *follower) started(dir tree.Place, command literal.Command) {
	defer f.keep()()
	if isComputed(command.Folder) {
		f.at.lost = true
	} else if command.Folder != "" {
		dir = f.place(dir, command.Folder)
	}
	for _, assignment := range command.Assigns {
		name, value, _ := strings.Cut(assignment, "=")
		f.setVariable(name, value)
	}
	if command.Text != "" {
		f.shellText(dir, command.Text)
	}
	f.command(dir, shell.Literals(command.Words))
}

// addedBy follows the servers that a plugin's config hook adds. Discovery has taken its skills and instructions, unless they are computed.
func (f *follower) addedBy(names literal.Names) {
	for _, server := range names.Servers {
		f.at.line = server.Line
		f.started(f.Project(), server)
	}
	for _, added := range [][]literal.Name{names.Skills, names.Instructions} {
		for _, path := range added {
			if isComputed(path.Value) || strings.Contains(path.Value, "://") {
				f.cannotFollowAt("skills or instructions that are added by a URL or a computed path", f.at.file, path.Line)
			}
		}
	}
}

// scripts follows files that may be run from anywhere, with any arguments, as a skill's are.
func (f *follower) scripts(files []tree.Place) {
	f.declared, f.inOwnFolder = asset.Command{}, true
	f.at = location{ownOnly: true, variables: declaredVariables(f.declared)}
	for _, file := range files {
		f.runs(byName, f.Project(), file, shell.Literals([]string{shell.Unknown}))
	}
}

// scriptsToFollow leaves out those that lead nowhere, as most of a skill's do. Parsing each would cost more than all the rest of a check.
func scriptsToFollow(resolver *imports.Resolver, item *asset.Item) (files []tree.Place, leftOut []tree.ContentFile) {
	for _, file := range item.Scripts {
		if imports.IsCode(file.Name) && inFolderOf(item, file) {
			if read, stays := resolver.StaysInFolder(file); stays {
				leftOut = append(leftOut, read)
				continue
			}
		}
		files = append(files, file)
	}
	return files, leftOut
}

// inFolderOf reports whether a file is sure to lie in a folder that an item locks whole. An item of many parts is a list of files.
func inFolderOf(item *asset.Item, file tree.Place) bool {
	const mostFolders = 16
	return slices.ContainsFunc(item.Content[:min(len(item.Content), mostFolders)], func(own tree.Place) bool {
		return own != file && own.Contains(file)
	})
}
