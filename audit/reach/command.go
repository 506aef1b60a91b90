package reach

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/store/launcher"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

func (f *follower) command(dir tree.Place, words []shell.Word) {
	defer f.keep()()
	if len(words) == 0 || !f.descend() || !f.spend(16*len(words)) {
		return
	}
	for i := range words {
		words[i].Computed = isComputed(words[i].Text)
	}
	f.environment(dir)
	isOwn := f.program(dir, words)
	if f.launch(dir, words) {
		return
	}
	name := launcher.ProgramName(words[0].Text)
	switch inner, r := shell.Unwrap(name, words[1:]), runnerOf(name); {
	case len(inner.Words) > 0:
		f.wrapped(f.wrapperFolder(dir, name, inner), inner)
	case isComputed(name) && len(words) > 1 && strings.Contains(words[1].Text, "/") && !words[1].Computed:
		f.command(dir, words[1:]) // what is computed may be empty, or a wrapper
	case r.isOther && isOwn && (len(words) == 1 || !slices.Contains(r.subcommands, words[1].Text)):
		f.handsOver(r.read(invocation{name: name, dir: dir, words: words}, words[1:])) // the rest is data to the project's own program
	default:
		if r.isOther && !readsItsArguments(name) {
			f.dependencyProgram(invocation{name: name, dir: dir, words: words})
		}
		f.run(r, name, dir, words)
	}
}

func isComputed(word string) bool { return strings.Contains(word, shell.Unknown) }

// readsItsArguments holds for the everyday programs that run nothing of what they are given.
func readsItsArguments(name string) bool {
	return shell.TakesNoCommand(name) || slices.Contains([]string{
		"echo", "printf", "cat", "tee", "git", "dirname", "basename", "realpath", "readlink", "greadlink", "chmod", "chown", "stat", "file",
		"cmp", "du", "tar", "zip", "unzip", "kill", "killall", "pidof", "hash", "command", "where", "logger", "sha256sum", "shasum", "md5sum",
		"rsync", "install", "awk", "tree", "open", "ps",
	}, name)
}

// unknownProgram may be a wrapper or a runner of which nothing is known. If it is given something to run, that is
// followed as well as can be guessed, and the program is listed.
func (f *follower) unknownProgram(c invocation) {
	if readsItsArguments(c.name) {
		return
	}
	wraps := f.handsOver(c)
	for _, word := range c.words[1:] {
		if wraps || f.at.ownOnly { // a tool is given the project's source
			break
		}
		file, _, _ := strings.Cut(word.Text, ".py:") // server.py:app
		if file != word.Text {
			file += ".py"
		}
		if word.Text == c.target() && IsScript(file) || f.isProgram(c.dir, file) {
			wraps = true
			f.script(c.dir, file)
		} else if IsScript(file) && !word.Computed && f.Is(f.place(c.dir, file), tree.File) {
			f.unknown(unknownWrapper(c.name))
		}
	}
	if wraps {
		f.unknown(unknownWrapper(c.name))
	}
}

// unknownWrapper names a program only if it is plain: a word of a command line may be a secret.
func unknownWrapper(name string) string {
	const longest = 24
	if name == "" || len(name) > longest || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") != "" {
		return "what an unknown wrapper runs"
	}
	return "what the unknown wrapper " + name + " runs"
}

// handsOver follows a command among the arguments of a program, and reports whether there was one.
func (f *follower) handsOver(c invocation) (found bool) {
	for i, word := range c.words[1:] {
		before, name := c.words[i].Text, launcher.ProgramName(word.Text)
		handedOver := before == "--" || before == "exec" || before == "-exec" || before == "-execdir"
		isPath := strings.Contains(word.Text, "/") && (!f.at.ownOnly || !IsScript(word.Text) || path.Ext(word.Text) == ".sh")
		if isCommonRunner(name) && i+2 < len(c.words) || handedOver && !runnerOf(name).isOther && !readsItsArguments(name) ||
			handedOver && before != "exec" && isPath {
			f.command(c.dir, c.words[i+1:])
			return true
		}
		found = f.quotedCommand(c.dir, word.Text) || found
	}
	return found
}

// isCommonRunner holds for the names that mean a runner even among the arguments of an unknown program.
func isCommonRunner(name string) bool {
	return slices.Contains(javaScriptRunners, name) ||
		slices.Contains([]string{
			"sh", "bash", "zsh", "dash", "python", "python3", "npx", "bunx", "npm", "pnpm", "yarn", "uv", "uvx", "poetry", "make", "ruby", "java",
		}, name)
}

// quotedCommand follows an argument that is a whole command line, as a proxy takes one, and reports whether it was.
func (f *follower) quotedCommand(dir tree.Place, word string) bool {
	first, _, spaced := strings.Cut(word, " ")
	if !spaced || !isCommonRunner(launcher.ProgramName(first)) && !f.isProgram(dir, first) {
		return false
	}
	f.shellText(dir, word)
	return true
}
