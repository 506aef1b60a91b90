package reach

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/reach/literal"
	"integrity/audit/tree"
	"integrity/scan/capability"
	"integrity/scan/shell"
)

// pythonRun follows the modules of one Python process. It locks more than the import statements name, so that no other form
// of import is missed: a package whole, and a lone module with those beside it. Only at the project's top, where any file may
// lie, does it go by what is imported.
type pythonRun struct {
	*follower
	dir tree.Place
	// roots are the project's folders on sys.path. wanted are the modules that were looked for, since a root may be added later.
	roots  []tree.Place
	wanted []string
	// editable are the folders from which the project installs its own distributions.
	editable []tree.Place
	// queue has the files whose imports are still to be read, and seen all that were ever in it.
	queue []tree.Place
	seen  map[string]bool
}

func (f *follower) newPython(dir tree.Place) *pythonRun {
	p := &pythonRun{follower: f, dir: dir, roots: []tree.Place{dir, dir.Child("src")}, seen: map[string]bool{}}
	for _, root := range f.searchPath(dir, "PYTHONPATH") {
		p.addRoot(root)
	}
	p.addEditable(dir)
	return p
}

// addEditable adds roots that come after Python's own modules, so that only what is imported from them counts.
func (p *pythonRun) addEditable(dir tree.Place) {
	for _, root := range p.editableRoots(dir) {
		if p.spend(len(p.editable)) && !slices.Contains(p.roots, root) && !slices.Contains(p.editable, root) && p.Is(root, tree.Dir) {
			p.editable = append(p.editable, root)
		}
	}
}

func (f *follower) pythonScript(dir, file tree.Place) {
	type followed struct{ dir, file, mode, path string }
	if !f.first(followed{f.Resolve(dir).Real, file.Path, f.mode(), strings.Join(f.at.variables("PYTHONPATH"), ":")}) {
		return
	}
	p := f.newPython(dir)
	p.addEditable(f.Parent(file))
	p.read(file)
	p.addRoot(f.Parent(file))
	p.addRoot(f.Parent(f.Real(file)))
	if outermost := f.Parent(file); p.isPackage(outermost) {
		for p.isPackage(f.Parent(outermost)) {
			outermost = f.Parent(outermost)
		}
		p.wholePackage(outermost)
		p.roots = append(p.roots, f.Parent(outermost))
	}
	p.finish()
}

func (f *follower) pythonText(dir tree.Place, text string) {
	p := f.newPython(dir)
	p.source(dir.Child("-"), []byte(text), false)
	p.finish()
}

// module follows what `python -m` runs, and reports whether the project has it.
func (p *pythonRun) module(name string) bool {
	found := p.find(name)
	if found {
		p.addRoot(p.dir)
	}
	p.finish()
	return found
}

func (p *pythonRun) finish() {
	defer p.keep()()
	for i := 0; i < len(p.queue) && p.Err() == nil; i++ {
		p.at.file, p.at.line, p.at.inFile = p.queue[i], 1, true
		if text := p.readScript(p.queue[i]); p.spend(commandCost + len(text)/16) {
			p.source(p.queue[i], text, true)
		}
	}
}

func (p *pythonRun) isNew(role string, place tree.Place) bool {
	key := role + p.Resolve(place).Real
	seen := p.seen[key]
	p.seen[key] = true
	return !seen
}

func (p *pythonRun) read(file tree.Place) {
	if p.lock(file); path.Ext(file.Name) != ".pyc" && !isExtension(file.Name) && p.isNew("read", file) {
		p.queue = append(p.queue, file)
	}
}

// isTop holds for the project's own folder and those around it, and for a folder of the machine.
func (p *pythonRun) isTop(dir tree.Place) bool {
	real := p.Real(dir)
	return real.Contains(p.Project()) || !p.inRepository(real) || p.leftAlone(dir.Child("__init__.py"))
}

func (p *pythonRun) isPackage(dir tree.Place) bool {
	return p.Is(dir.Child("__init__.py"), tree.File) && !p.Real(dir).Contains(p.Project())
}

func isExtension(name string) bool { return path.Ext(name) == ".so" || path.Ext(name) == ".pyd" }

// isModuleFile holds for source, for bytecode with no source, and for a native extension.
func isModuleFile(name string) bool {
	return path.Ext(name) == ".py" || path.Ext(name) == ".pyc" || isExtension(name)
}

// addRoot puts a folder on sys.path, where any module of it may hide one of Python's own.
func (p *pythonRun) addRoot(root tree.Place) {
	if !p.Is(root, tree.Dir) || !p.isNew("root", root) || !p.spend(commandCost/8*(len(p.wanted)+len(p.roots))) {
		return
	}
	if !slices.Contains(p.roots, root) {
		p.roots = append(p.roots, root)
		for _, name := range p.wanted {
			p.findIn(root, name)
		}
	}
	p.modulesIn(root)
	for _, hook := range []string{"sitecustomize", "usercustomize"} {
		p.findIn(root, hook)
	}
}

// modulesIn locks what can be imported from a folder that is no package.
func (p *pythonRun) modulesIn(dir tree.Place) {
	type listed tree.Place
	if p.isTop(dir) || !p.first(listed(dir)) {
		return
	}
	for _, entry := range p.List(dir) {
		switch child := dir.Child(entry.Name); {
		case isModuleFile(entry.Name) && p.Is(child, tree.File), entry.Name == "__pycache__":
			p.lock(child)
		case entry.Kind == tree.Dir && p.isPackage(child):
			p.eachFile(child, p.lock)
		}
	}
}

func (p *pythonRun) wholePackage(dir tree.Place) {
	if p.isNew("package", dir) {
		p.eachFile(dir, func(file tree.Place) {
			if p.lock(file); path.Ext(file.Name) == ".py" {
				p.read(file)
			}
		})
	}
}

// eachFile visits a package's files and bytecode folders. Of what git ignores, such as a log or a database, only modules count.
func (p *pythonRun) eachFile(dir tree.Place, visit func(tree.Place)) {
	p.Walk(dir, func(found tree.Found) bool {
		switch name := found.Base(); {
		case !p.spend(commandCost/8) || name == ".DS_Store" || name == "Thumbs.db" || name == ".git":
		case name == "__pycache__", found.Kind == tree.File && (isModuleFile(name) || p.Tracked(found.Place)):
			visit(found.Place)
		case found.Kind == tree.Dir:
			return !p.Real(found.Place).Contains(p.Project()) && (p.Tracked(found.Place) || p.isPackage(found.Place))
		}
		return false
	})
}

func (p *pythonRun) find(name string) (found bool) {
	if !p.seen["wanted "+name] && p.spend(commandCost/8*(len(p.roots)+len(p.editable))) {
		p.seen["wanted "+name], p.wanted = true, append(p.wanted, name)
		for _, root := range slices.Concat(p.roots, p.editable) {
			found = p.findIn(root, name) || found
		}
	}
	return found
}

// findIn looks for a dotted name below a folder, through folders with no __init__.py too. The name may end in "*".
func (p *pythonRun) findIn(dir tree.Place, name string) (found bool) {
	for segment := range strings.SplitSeq(name, ".") {
		if segment == "" || strings.ContainsAny(segment, `/\`) || !p.Is(dir, tree.Dir) || !p.spend(commandCost/8) ||
			p.leftAlone(dir.Child(segment+".py")) {
			return found
		}
		entries := p.List(dir)
		first, _ := slices.BinarySearchFunc(entries, segment+".", func(e tree.Entry, name string) int { return strings.Compare(e.Name, name) })
		for _, entry := range entries[first:] {
			if !strings.HasPrefix(entry.Name, segment+".") {
				break
			} else if file := dir.Child(entry.Name); isModuleFile(entry.Name) && p.Is(file, tree.File) {
				found = true
				p.read(file)
			}
		}
		if found {
			p.modulesIn(dir)
			p.trackedBytecode(dir, segment)
		}
		if dir = dir.Child(segment); p.isPackage(dir) {
			p.wholePackage(dir)
			return true
		} else if p.Is(dir.Child("__main__.py"), tree.File) && p.findIn(dir, "__main__") {
			found = true
		}
	}
	return found
}

// trackedBytecode locks what Python may run in place of a module's source, if git brings it.
func (p *pythonRun) trackedBytecode(dir tree.Place, module string) {
	cache := dir.Child("__pycache__")
	for _, entry := range p.List(cache) {
		if file := cache.Child(entry.Name); strings.HasPrefix(entry.Name, module+".") && p.InIndex(p.Resolve(file).Real) {
			p.lock(file)
		}
	}
}

// source follows what some code imports and starts. isFile says that it is a whole file, with lines of its own.
func (p *pythonRun) source(file tree.Place, text []byte, isFile bool) {
	names := literal.Python(file, p.Top(), text)
	moveTo := func(name literal.Name) {
		if isFile {
			p.at.line = name.Line
		}
	}
	if line := literal.PythonSyntaxError(text); line > 0 && isFile {
		p.cannotFollowAt("Python that does not parse", file, line)
	}
	p.trackedBytecode(p.Parent(file), strings.TrimSuffix(file.Base(), ".py"))
	for _, folder := range names.SearchPath {
		if moveTo(folder); isComputed(folder.Value) {
			p.cannotFollow("a computed folder on sys.path")
		} else if root := p.locate(p.dir, folder.Value); p.inRepository(root) {
			p.addRoot(root)
		} else {
			p.unknownTool("a folder on sys.path that is not in the project")
		}
	}
	for _, imported := range capability.PythonImports(text) {
		p.imported(file, imported.Module, imported.Member)
	}
	for _, module := range names.Modules {
		// A computed name is covered if it lies in a package that is locked whole.
		known, _, computed := strings.Cut(module.Value, shell.Unknown)
		outermost, _, dotted := strings.Cut(known, ".")
		if computed && (!dotted || outermost == "" && !p.isPackage(p.Parent(file)) || outermost != "" &&
			!slices.ContainsFunc(p.roots, func(root tree.Place) bool { return p.isPackage(root.Child(outermost)) })) {
			moveTo(module)
			p.cannotFollow("a computed import")
		}
		p.imported(file, known, "")
	}
	p.startedBy(inPython, p.dir, names, isFile)
}

func (p *pythonRun) imported(file tree.Place, module, member string) {
	relative := strings.TrimLeft(module, ".")
	name := strings.Trim(relative+"."+member, ".") // a member may be a module too
	if dots := len(module) - len(relative); dots > 0 {
		p.findIn(p.Join(file, strings.Repeat("../", dots)), name)
	} else {
		p.find(name)
	}
}
