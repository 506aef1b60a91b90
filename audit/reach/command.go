package reach

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/store"
	"integrity/audit/tree"
)

var (
	// wrappers run the command that follows their own options.
	wrappers = []string{"env", "cross-env", "exec", "command", "nohup", "nice", "time", "timeout", "stdbuf", "sudo", "setsid", "call"}
	shells   = []string{"sh", "bash", "zsh", "dash", "ksh", "ash", "source", "."}
	// jsRunners take a script and then arguments for it.
	jsRunners = []string{"node", "nodejs", "bun", "deno", "tsx", "ts-node", "ts-node-esm", "vite-node", "jiti", "esno", "nodemon"}
	// otherRunners do the same for languages whose imports are not followed.
	otherRunners = []string{"ruby", "perl", "php", "lua", "rscript", "elixir", "julia", "fish", "pwsh", "powershell", "java", "dotnet"}
	// fetchers run something that is not in the project, or not yet built.
	fetchers = []string{"uvx", "pipx", "docker", "podman", "dnx", "nix", "cargo", "mvn", "gradle", "jbang"}
	// preloads are the options of a JavaScript runner that name more code.
	preloads = []string{"-r", "--require", "--import", "--preload", "--loader", "--experimental-loader"}
	// valueOptions take the next word, which is then not the script.
	valueOptions = []string{
		"--env-file", "--env-file-if-exists", "--tsconfig", "--config", "--import-map", "--conditions", "--project", "--directory", "--cwd",
		"--prefix", "--dir", "-C", "-P", "-p", "--package", "--with", "--with-requirements", "--python", "--from", "--extra", "--group",
		"-cp", "-classpath", "-W", "-X", "-I", "-o", "--filter", "-ExecutionPolicy",
		"--index", "--index-url", "--extra-index-url", "--default-index", "--with-editable",
	}
	// windowsPrograms are the extensions that Windows tries on a program's name.
	windowsPrograms  = []string{".com", ".exe", ".bat", ".cmd"}
	scriptExtensions = []string{".py", ".sh", ".bash", ".rb", ".pl", ".php", ".ps1", ".jar", ".cmd", ".bat"}
)

// launcher works out which files of the project a command line runs. Data files and folders among its arguments are not wanted.
type launcher struct {
	*tree.Tree
	resolver *imports.Resolver
	found    *Reach
	config   *asset.Config
	// environment is what the declaration adds.
	environment *jsonc.Value
	// expected is set in the config's own folder, where a script that is not there is worth a note.
	expected bool
	// visited holds the scripts that were already read, since they can call each other.
	visited map[string]bool
}

func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if slices.Contains(windowsPrograms, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

func (l *launcher) command(dir tree.Place, words []string) {
	if len(words) == 0 || l.Err() != nil {
		return
	}
	l.program(dir, words[0])
	switch name, args := programName(words[0]), words[1:]; {
	case slices.Contains(wrappers, name):
		isOption := func(word string) bool {
			return strings.HasPrefix(word, "-") || strings.Contains(word, "=") || strings.Trim(word, "0123456789smh") == "" && word != "sh"
		}
		for len(args) > 0 && isOption(args[0]) {
			args = args[1:]
		}
		l.command(dir, args)
	case slices.Contains(shells, name) || name == "cmd":
		l.shell(dir, name, args)
	case slices.Contains([]string{"npx", "bunx", "pnpx"}, name):
		l.packageRunner(dir, name, args)
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, name) && l.packageManager(dir, name, args):
	case slices.Contains(jsRunners, name):
		l.javascript(dir, name, args)
	case strings.HasPrefix(name, "python") || name == "py":
		l.python(dir, args)
	case slices.Contains([]string{"uv", "poetry", "pipenv", "pdm", "hatch"}, name) || name == "uvx" && isLocalPath(optionValue(args, "--from")):
		l.pythonRunner(dir, args)
	case name == "go":
		l.goRun(dir, args)
	case slices.Contains(fetchers, name):
		l.unlockable("what " + name + " fetches or builds")
		if rest := operands(args, "run"); len(rest) > 0 && (name == "uvx" || name == "pipx") {
			l.unknownProgram(dir, words)
			l.unknownProgram(dir, rest)
		}
	case slices.Contains(otherRunners, name):
		if rest := scriptOperands(args, "run", "exec"); len(rest) > 0 && !l.quotedCommand(dir, rest[0]) {
			l.script(dir, rest[0])
		}
	default:
		l.unknownProgram(dir, words)
	}
}

// unknownProgram may be a wrapper or a runner of which nothing is known.
func (l *launcher) unknownProgram(dir tree.Place, words []string) {
	for i, word := range words[1:] {
		handedOver := words[i] == "--" || words[i] == "exec"
		if isCommonRunner(word) || handedOver && slices.Contains(otherRunners, programName(word)) || words[i] == "--" && strings.Contains(word, "/") {
			l.command(dir, words[i+1:])
			return
		}
		l.quotedCommand(dir, word)
	}
	// What a program of the project's own is given is data, unless it is told to run it.
	subcommands := []string{"run", "dev", "exec", "start"}
	rest := operands(words[1:], subcommands...)
	if len(rest) == 0 || strings.ContainsAny(words[0], `/\`) && !slices.Contains(subcommands, words[1]) {
		return
	}
	if file, _, named := strings.Cut(rest[0], ".py:"); named { // server.py:app
		l.script(dir, file+".py")
	} else if isScript(rest[0]) {
		l.script(dir, rest[0])
	}
}

func isCommonRunner(word string) bool {
	return slices.Contains(slices.Concat(jsRunners, []string{"sh", "bash", "zsh", "dash", "python", "python3", "npx", "uv"}), programName(word))
}

// quotedCommand follows an argument that is a whole command line, as a proxy takes one, and reports whether it was.
func (l *launcher) quotedCommand(dir tree.Place, word string) bool {
	first, _, spaced := strings.Cut(word, " ")
	if !spaced || !isCommonRunner(first) {
		return false
	}
	l.shellText(dir, word)
	return true
}

func isScript(word string) bool {
	return imports.IsCode(word) || slices.Contains(scriptExtensions, path.Ext(word))
}

func isLocalPath(word string) bool { return strings.HasPrefix(word, ".") || tree.IsAbsolute(word) }

// within applies an option that changes the working folder.
func (l *launcher) within(dir tree.Place, args []string, options ...string) tree.Place {
	if value := optionValue(args, options...); value != "" {
		return l.locate(dir, value)
	}
	return dir
}

// searchPath returns the folders of the project in a variable such as PATH.
func (l *launcher) searchPath(dir tree.Place, variable string) (dirs []tree.Place) {
	list := jsonc.ExpandEnv(l.environment.Get(variable).Str(), func(string) string { return "" })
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
		} else if l.Top().Contains(place) && l.CarriesLink(place) {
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
		// What git does not carry, such as npm's shims, is this machine's own, as the programs on PATH are.
		if (isOneOf(rest, windowsPrograms...) || rest == "" && isOneOf(path.Ext(name), windowsPrograms...)) && l.Carries(file) {
			l.runs(dir, file, false)
		}
	}
}

// script locks the file that a runner is given.
func (l *launcher) script(dir tree.Place, word string) {
	word, _ = imports.FileURL(word)
	if strings.Contains(word, "://") || strings.HasPrefix(word, "npm:") || strings.HasPrefix(word, "jsr:") {
		l.unlockable("a script that is fetched")
		return
	}
	l.runs(dir, l.locate(dir, word), isScript(word) && !strings.ContainsAny(word, " ="))
}

// runs locks a file that is executed, and what it goes on to load.
func (l *launcher) runs(dir, file tree.Place, noteIfAbsent bool) {
	if !l.Is(file, tree.File) {
		if noteIfAbsent && l.expected && l.Is(file, tree.Missing) && !l.Carries(file) {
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
		text := l.readScript(file)
		expected := l.expected
		l.expected = false
		l.shellText(dir, string(text), l.Parent(file))
		l.expected = expected
	}
}

// readScript reads a file to find what it goes on to run. What lies past the limit is not followed, and is listed as such.
func (l *launcher) readScript(file tree.Place) []byte {
	text, whole := l.Read(file, imports.MaxSize)
	if !whole {
		l.found.Unlockable = append(l.found.Unlockable, "what "+file.Name+" runs, as it is too large to follow")
	}
	return text
}

func (l *launcher) unlockable(what string) {
	if l.expected {
		l.found.Unlockable = append(l.found.Unlockable, what)
	}
}

func (l *launcher) goRun(dir tree.Place, args []string) {
	dir = l.within(dir, args, "-C")
	rest := operands(args, "run")
	if len(rest) == 0 || !isLocalPath(rest[0]) && path.Ext(rest[0]) != ".go" {
		l.unlockable("what go fetches")
		return
	}
	l.unlockable("the Go packages that the program imports")
	target := l.locate(dir, rest[0])
	for _, file := range append(l.Glob(target, "*.go"), target) {
		if l.Is(file, tree.File) && !strings.HasSuffix(file.Name, "_test.go") {
			asset.AddNew(&l.found.Files, file)
		}
	}
}

func follow(t *tree.Tree, resolver *imports.Resolver, command asset.Command, into *Reach) {
	l := &launcher{
		Tree: t, resolver: resolver, found: into, config: command.Config, environment: command.Environment, visited: map[string]bool{},
	}
	for _, dir := range command.Folders {
		l.expected = dir == command.Config.Folder
		if command.Cwd != "" {
			dir = l.locate(dir, command.Cwd)
		}
		l.nodeOptions(dir, strings.Fields(command.Environment.Get("NODE_OPTIONS").Str()))
		l.command(dir, command.Words)
	}
}

// locate finds a path as the config writes it.
func (l *launcher) locate(dir tree.Place, written string) tree.Place {
	return l.Locate(dir, written, l.config.Expand(written))
}

func isOneOf(name string, names ...string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// FetchesLatest reports whether a command line runs a package or an image with no exact version.
func FetchesLatest(words []string) bool {
	for i, word := range words {
		args := words[i+1:]
		switch programName(word) {
		case "npx", "bunx", "pnpx", "dlx":
			specs := append(optionValues(args, "-p", "--package"), operands(args)...)
			return len(specs) > 0 && store.SpecFloats(specs[0])
		case "uvx", "pipx":
			specs := append(optionValues(args, "--from"), operands(args, "run")...)
			return len(specs) > 0 && (!strings.Contains(specs[0], "==") && !strings.Contains(specs[0], "@") || strings.HasSuffix(specs[0], "@latest"))
		case "docker", "podman":
			return slices.Contains(args, "run") && !slices.ContainsFunc(args, func(arg string) bool {
				_, tag, _ := strings.Cut(arg, ":")
				return strings.Contains(arg, "@sha256:") || strings.Contains(tag, ".") && semver.IsValid("v"+strings.TrimPrefix(tag, "v"))
			})
		}
	}
	return false
}
