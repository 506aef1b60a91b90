package reach

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/shell"
)

// runner describes a program that runs a script, a task or a package. Plain wrappers such as env are in scan/shell.
type runner struct {
	// valued are the options that take a value, beside commonValued. folder are those that change the working folder.
	valued, folder shell.OptionNames
	// subcommands may stand among the options, before what is run.
	subcommands []string
	// takesScript says that an operand which is no script, between an option and a script, is that option's value.
	takesScript bool
	// oneDash says that a long option has one dash, in any letter case. valued spells it with two.
	oneDash bool
	// isOther marks the row for every program of which nothing is known.
	isOther bool
	// follow records what the invocation goes on to run.
	follow func(*follower, invocation)
}

const (
	// preloadOptions are those of a JavaScript runner that name more code.
	preloadOptions shell.OptionNames = "-r --require --import --preload --loader --experimental-loader"
	// commonValued take a value in whichever program has them.
	commonValued shell.OptionNames = "--env-file --env-file-if-exists --tsconfig --config --import-map --conditions --project " +
		"--directory --cwd --prefix --dir --package --with --with-requirements --with-editable --python --from --extra " +
		"--group --filter --index --index-url --extra-index-url --default-index --require --import --preload --loader --experimental-loader"
)

var javaScriptRunners = []string{"node", "nodejs", "bun", "deno", "tsx", "ts-node", "ts-node-esm", "vite-node", "jiti", "esno", "nodemon"}

// runnerOf is the table of runners: to add one, add a row.
func runnerOf(name string) runner {
	run, runOrExec := []string{"run"}, []string{"run", "exec"}
	switch name {
	case "cmd":
		return runner{follow: (*follower).windowsShell}
	case "cross-env", "cross-env-shell", "call", "rlwrap", "winpty":
		return runner{follow: (*follower).likeEnv}
	case "dotenv", "dotenv-cli", "dotenvx", "env-cmd":
		return runner{valued: "-e -f -v --file --env", subcommands: run, follow: (*follower).dotenv}
	case "npm-run-all", "run-s", "run-p":
		return runner{follow: (*follower).scriptRunner}
	case "uvicorn", "gunicorn", "hypercorn", "fastmcp", "mcp", "flask", "fastapi", "streamlit":
		return runner{subcommands: []string{"run", "dev"}, follow: (*follower).pythonServer}
	case "make", "gmake", "just", "task", "rake", "turbo", "nx", "lerna", "tox", "nox", "invoke", "poe", "composer", "bazel", "run-parts":
		return runner{follow: (*follower).taskRunner}
	case "npx", "bunx", "pnpx":
		return runner{valued: "-p -C -c --call", follow: (*follower).packageRunner}
	case "npm", "pnpm", "yarn", "bun":
		return runner{valued: "-C -F --workspace --loglevel", subcommands: []string{"run", "run-script"}, follow: (*follower).packageManager}
	case "uv", "poetry", "pipenv", "pdm", "hatch":
		return runner{valued: "-p -P -C -w --cache-dir --color", folder: "--directory -C", subcommands: run, follow: (*follower).pythonProject}
	case "uvx", "pipx":
		return runner{valued: "-p -P -C --spec", folder: "--directory", subcommands: run, follow: (*follower).pythonTool}
	case "awk", "gawk", "mawk", "jq", "sed", "gsed":
		return runner{follow: (*follower).filter}
	case "cat":
		return runner{follow: (*follower).cat}
	case "direnv":
		return runner{follow: (*follower).direnv}
	case "ssh":
		return runner{follow: func(f *follower, _ invocation) { f.unknownTool("what ssh runs on another host") }}
	case "deno":
		r := javaScriptRunner()
		r.valued = "-c -L"
		return r
	case "go":
		return runner{valued: "-C -p -o", folder: "-C", subcommands: run, follow: (*follower).goRun}
	case "docker", "podman", "dnx", "nix", "cargo", "mvn", "gradle", "jbang":
		return runner{follow: (*follower).builder}
	case "ruby", "perl":
		return runner{valued: "-I -r -M -m", subcommands: runOrExec, takesScript: true, follow: (*follower).interpreter}
	case "java":
		return runner{valued: "--cp --classpath --p", oneDash: true, takesScript: true, follow: (*follower).interpreter}
	case "pwsh", "powershell":
		return runner{valued: "--executionpolicy", oneDash: true, takesScript: true, follow: (*follower).interpreter}
	case "php":
		return runner{valued: "-r -B -R -E -d -c -f -F -S -t", takesScript: true, follow: (*follower).interpreter}
	case "lua":
		return runner{valued: "-l", takesScript: true, follow: (*follower).interpreter}
	case "rscript", "elixir", "julia", "dotnet":
		return runner{valued: "-r -p -o", subcommands: runOrExec, takesScript: true, follow: (*follower).interpreter}
	}
	switch {
	case shell.IsShell(name):
		return runner{valued: "--rcfile --init-file", takesScript: true, follow: (*follower).shell}
	case slices.Contains(javaScriptRunners, name):
		return javaScriptRunner()
	case strings.HasPrefix(name, "python") || strings.HasPrefix(name, "pypy") || name == "py":
		return runner{valued: "-W -X", takesScript: true, follow: (*follower).python}
	}
	return otherProgram()
}

func javaScriptRunner() runner {
	return runner{
		valued: "-r -C -P -p -I -c", folder: "--cwd", subcommands: []string{"run", "watch", "serve", "inspect"},
		takesScript: true, follow: (*follower).javaScript,
	}
}

func otherProgram() runner {
	return runner{
		valued: "-r -C -P -p -o", subcommands: []string{"run", "dev", "exec", "start"}, isOther: true, follow: (*follower).unknownProgram,
	}
}

// invocation is a command line as its runner reads it.
type invocation struct {
	name  string
	dir   tree.Place
	words []shell.Word
	// Arguments are the runner's own options, and as operands what it runs with the arguments for that.
	shell.Arguments
	// subcommands are those that were given.
	subcommands []string
}

// target is what the runner is asked to run, or "".
func (c invocation) target() string {
	if len(c.Operands) == 0 {
		return ""
	}
	return c.Operands[0].Text
}

func (c invocation) has(options shell.OptionNames) bool { return len(values(c.Arguments, options)) > 0 }

// onlyPrints holds for an interpreter that is asked for its version or its help, and so reads no script. To Python, -v is verbose.
func (c invocation) onlyPrints() bool {
	return len(c.Operands) == 0 && (c.has("-V --version --help") || c.has("-v") && !strings.HasPrefix(c.name, "py"))
}

// values is shell.Arguments.Values with no abbreviations: to a runner, --dir is not short for --directory.
func values(args shell.Arguments, names shell.OptionNames) (found []string) {
	for _, option := range args.Options {
		if names.Has(option.Name) {
			found = append(found, option.Value.Text)
		}
	}
	return found
}

// run follows words, of which the first is the program, by the runner's row.
func (f *follower) run(r runner, name string, dir tree.Place, words []shell.Word) {
	defer f.keep()()
	if !f.descend() || !f.spend(len(words)*len(words)) { // each operand may have the rest read again
		return
	}
	c := r.read(invocation{name: name, words: words}, words[1:])
	for next := c; r.takesScript && len(next.Operands) > 0; next = r.read(next, next.Operands[1:]) {
		if next.target() == shell.Unknown && !next.has("-c -e -m --eval --run") { // it may be options, or nothing
			f.locate(dir, shell.Unknown)
			continue
		}
		if IsScript(next.target()) {
			c = next
			break
		}
		before := words[len(words)-len(next.Operands)-1].Text
		isFolder := strings.Contains(next.target(), "/") && path.Ext(next.target()) == ""
		if isFolder || !strings.HasPrefix(before, "-") || before == "--" || strings.Contains(before, "=") ||
			next.has("-m -e --eval --run") || next.has("-c") && strings.HasPrefix(name, "py") {
			break
		}
	}
	c.dir = f.within(dir, c.Arguments, r.folder)
	if r.takesScript && c.onlyPrints() {
		f.at.input, f.at.inputFile = "", ""
	}
	r.follow(f, c)
}

// read adds the options and subcommands at the front of rest to an invocation, and makes what follows them its operands.
func (r runner) read(c invocation, rest []shell.Word) invocation {
	for valued := r.valued + " " + commonValued; ; {
		plain := r.forGetopt(rest)
		args := shell.Leading(plain, valued)
		args.Operands = rest[len(rest)-len(args.Operands):]
		for i := 0; i+1 < len(rest)-len(args.Operands); i++ {
			// Rows are shared, and a letter that takes a value in one runner is a switch in the next, as in deno run -P s.ts.
			if option := plain[i].Text; isShortOption(option) && option != "-r" && IsScript(rest[i+1].Text) &&
				!strings.Contains(rest[i+1].Text, "=") {
				args = shell.Arguments{Options: shell.Leading(plain[:i+1], valued).Options, Operands: rest[i+1:]}
			}
		}
		c.Options, c.Operands = append(c.Options, args.Options...), args.Operands
		if slices.Contains(r.subcommands, c.target()) {
			c.subcommands = append(c.subcommands, c.target())
		} else if len(c.Operands) == 0 || strings.Trim(c.target(), "-0123456789") != "" {
			return c
		}
		rest = c.Operands[1:] // a number is the value of an option that is not known here
	}
}

func isShortOption(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }

// forGetopt respells the options that getopt would take for a bundle of letters: -File, and -C=dir.
func (r runner) forGetopt(words []shell.Word) []shell.Word {
	words = slices.Clone(words)
	for i, word := range words {
		switch name, value, joined := strings.Cut(word.Text, "="); {
		case !isShortOption(name):
		case r.oneDash:
			words[i].Text = "-" + strings.ToLower(word.Text)
		case joined && len(name) == 2 && r.valued.Has(name):
			words[i].Text = name + cmp.Or(value, "=")
		case joined && len(name) == 2:
			words[i].Text = name
		}
	}
	return words
}

// within applies an option that changes the working folder.
func (f *follower) within(dir tree.Place, args shell.Arguments, options shell.OptionNames) tree.Place {
	if folders := values(args, options); len(folders) > 0 && folders[0] != "" {
		return f.locate(dir, folders[0])
	}
	return dir
}

// cat locks the prose in another agent's folder that a template prints into the prompt, as it would with @path.
func (f *follower) cat(c invocation) {
	for _, word := range c.Operands {
		if !f.at.ownOnly || f.at.inFile || word.Computed || !IsProse(word.Text) || !InAgentFolder(word.Text) {
			continue
		}
		for _, file := range f.files(c.dir, word.Text) {
			if !strings.Contains(file.Name, ".opencode/") && f.Is(file, tree.File) && f.Tracked(file) {
				f.lock(file)
			}
		}
	}
}

// direnv runs a folder's .envrc, with a library of its own, before the command.
func (f *follower) direnv(c invocation) {
	if c.target() == "exec" && len(c.Operands) > 2 {
		f.unknownTool("what direnv loads")
		f.command(c.dir, c.Operands[2:])
	}
}

// builder is for a program that runs what is not in the project, or not yet built.
func (f *follower) builder(c invocation) {
	f.unknownTool("what " + c.name + " fetches or builds")
	if c.name == "nix" {
		f.handsOver(c)
	}
}

// taskRunner is for a program that takes its commands from a file of the project, in a language of its own.
func (f *follower) taskRunner(c invocation) { f.unknown("what " + c.name + " runs") }

func (f *follower) goRun(c invocation) {
	if len(c.subcommands) == 0 || !isLocalPath(c.target()) && path.Ext(c.target()) != ".go" {
		f.unknownTool("what go fetches")
		return
	}
	f.unknown("the Go packages that the program imports")
	target := f.locate(c.dir, c.target())
	for _, file := range append(f.Glob(target, "*.go"), target) {
		if f.Is(file, tree.File) && !strings.HasSuffix(file.Name, "_test.go") {
			f.lock(file)
		}
	}
}
