package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"integrity/scan/shell"
)

// onlyReads lists programs that change none of the files they are given, but for their riskyFlags.
var onlyReads = []string{
	"cat", "ls", "head", "tail", "less", "more", "grep", "egrep", "fgrep", "rg", "jq", "yq", "wc", "diff", "cmp", "stat",
	"file", "echo", "printf", "test", "[", "cd", "pushd", "sort", "uniq", "sed", "awk", "find", "tree", "du", "bat", "b3sum",
	"sha256sum", "shasum", "md5sum", "realpath", "readlink", "basename", "dirname", "cut", "nl", "xxd", "od",
}

// Tampers reports whether a command line, run in dir, would approve or switch
// off what integrity checks (integrity lock, adapter install or uninstall,
// exec --trust-lock), or write, move or remove one of the protected files or
// folders. All paths are absolute. A command over the limits counts as tampering.
func Tampers(command, dir string, protected []string) bool {
	script, err := shell.Parse(command)
	if err != nil {
		return true
	}
	t := newTamperCheck(dir, protected)
	t.dirs, _ = t.places.folders(script, t.places.project)
	for _, redirect := range script.Redirects {
		if redirect.Writes && (t.names(redirect.Target, false) || redirect.Target.Computed && t.mentions(command)) {
			return true
		}
	}
	return slices.ContainsFunc(script.Commands,
		func(c *shell.Command) bool { return approves(c) || !c.Wraps() && t.changes(c, command) }) ||
		slices.ContainsFunc(script.Programs, func(p *shell.Program) bool { return t.mentions(p.Text) && writesFiles(p) })
}

// Protects reports whether editing name, from dir, would change one of the protected files or folders.
func Protects(name, dir string, protected []string) bool {
	t := newTamperCheck(dir, protected)
	joined := t.places.joined(t.places.project, name)
	return t.hits(t.places.resolve(joined), false) || t.hits(t.places.resolve(filepath.Clean(joined)), false)
}

type tamperCheck struct {
	places          places
	dirs, protected []string
}

func newTamperCheck(dir string, protected []string) tamperCheck {
	t := tamperCheck{places: newPlaces(dir, os.Getenv)}
	for _, path := range protected {
		t.protected = append(t.protected, t.places.resolve(path))
	}
	return t
}

// hits reports whether path is protected or, with above, holds something that is.
func (t tamperCheck) hits(path string, above bool) bool {
	return slices.ContainsFunc(t.protected,
		func(protected string) bool { return within(path, protected) || above && within(protected, path) }) ||
		t.isAlias(path)
}

// isAlias finds a protected file under another name: a hard link or, on Windows, OPENCO~1.JSO or a name with a dot after it.
func (t tamperCheck) isAlias(path string) bool {
	if t.places.remote(path) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && slices.ContainsFunc(t.protected, func(protected string) bool {
		other, err := os.Stat(protected)
		return err == nil && os.SameFile(info, other)
	})
}

func (t tamperCheck) names(word shell.Word, above bool) bool {
	return word.Text != "" && slices.ContainsFunc(t.places.namedFromAll(t.dirs, word), func(path string) bool {
		return t.hits(path, above)
	})
}

func (t tamperCheck) mentions(text string) bool {
	return slices.ContainsFunc(t.protected, func(path string) bool { return strings.Contains(text, filepath.Base(path)) })
}

func (t tamperCheck) changes(c *shell.Command, line string) bool {
	words, above := pathWords(c), slices.Contains([]string{"rm", "rmdir", "mv", "trash", "chmod", "chown"}, c.Name)
	git, isGit := c.Git()
	switch {
	case isIntegrity(c):
		words = shell.Split(c.Args(), integrityValued).Values("--output")
	case isGit && slices.Contains([]string{"rm", "mv"}, git.Subcommand):
		above = true
	case isGit && !slices.Contains([]string{"checkout", "restore", "clean", "stash", "apply"}, git.Subcommand) && len(riskyFlags(c)) == 0:
		return false
	case c.Name == "find" && slices.Contains(riskyFlags(c), "-delete"):
		roots, expression := shell.FindRoots(c.Args())
		return t.mentions(shell.Join(expression)) || slices.ContainsFunc(roots, func(root shell.Word) bool {
			return t.names(root, !narrowed(expression, t.protected))
		})
	case slices.Contains(onlyReads, c.Name) && len(riskyFlags(c)) == 0:
		return false
	case slices.Contains([]string{"cp", "mv", "install", "ln", "rsync"}, c.Name):
		if t.copiesOver(c) {
			return true
		}
		words = t.overwritten(c)
		if c.Name == "mv" || c.Name == "ln" { // A link is a second way to write the file.
			operands := shell.Split(c.Args(), "-t --target-directory").Operands
			if slices.ContainsFunc(operands[:max(0, len(operands)-1)], func(word shell.Word) bool { return t.names(word, above) }) {
				return true
			}
		}
		above = false
	}
	writer := slices.Contains([]string{"rm", "mv", "cp", "tee", "sed", "truncate", "unlink"}, c.Name)
	return slices.ContainsFunc(words, func(word shell.Word) bool {
		return t.names(word, above) || writer && word.Computed && t.mentions(line)
	})
}

// narrowed reports whether a find expression tests for names, none of which fits a protected path.
func narrowed(expression []shell.Word, protected []string) bool {
	tested := false
	for i, word := range expression[:len(expression)-1] {
		if slices.Contains([]string{"!", "-not"}, word.Text) {
			return false
		}
		if word.Text == "-name" || word.Text == "-iname" {
			tested = true
			for _, path := range protected {
				if fits, _ := filepath.Match(strings.ToLower(expression[i+1].Text), strings.ToLower(filepath.Base(path))); fits {
					return false
				}
			}
		}
	}
	return tested
}

// overwritten gives what a copy may write: its target, or each source's name in that folder.
func (t tamperCheck) overwritten(c *shell.Command) []shell.Word {
	args := shell.Split(c.Args(), "-t --target-directory")
	words := slices.Concat(args.Operands, args.Values("-t --target-directory"))
	if len(words) == 0 {
		return nil
	}
	target := words[len(words)-1]
	written := []shell.Word{target}
	for _, source := range words[:len(words)-1] {
		inside, name := target, "/"+filepath.Base(source.Text)
		inside.Text, inside.Rest, inside.Glob = target.Text+name, target.Rest+name, target.Glob || source.Glob
		written = append(written, inside)
	}
	return written
}

// copiesOver reports whether a copy or a move of whole folders would bring a file onto a protected one.
func (t tamperCheck) copiesOver(c *shell.Command) bool {
	args := shell.Split(c.Args(), "-t --target-directory --exclude --include")
	if c.Name == "rsync" { // Its -t takes no value.
		args = shell.Split(c.Args(), "-e --exclude --include")
	}
	words := args.Operands
	if c.Name != "rsync" {
		words = append(words, args.Values("-t --target-directory")...)
	}
	if len(words) < 2 || c.Name != "mv" && !args.Has("-r -R -a --recursive --archive") {
		return false
	}
	deletes := c.Name == "rsync" && slices.ContainsFunc(args.Options, func(o shell.Option) bool { return strings.HasPrefix(o.Name, "--del") })
	for _, target := range t.places.namedFromAll(t.dirs, words[len(words)-1]) {
		for _, word := range words[:len(words)-1] {
			// These spellings copy what is in the folder, and not the folder. BSD's cp reads a final slash as rsync does.
			spills := args.Has("-T --no-target-directory") || !isFolder(target) || filepath.Base(word.Text) == "." ||
				c.Name != "mv" && strings.HasSuffix(word.Text, "/")
			for _, source := range t.places.namedFromAll(t.dirs, word) {
				// What is not there yet may be made earlier on the line, and hold anything.
				unseen := deletes || !word.Glob && !t.exists(source)
				name := filepath.Base(source)
				if !word.Glob {
					name = filepath.Base(word.Text)
				}
				if t.brings(source, filepath.Join(target, name), unseen) || spills && t.brings(source, target, unseen) {
					return true
				}
			}
		}
	}
	return false
}

// brings reports whether source, put in the place of destination, has a file where a protected one belongs.
func (t tamperCheck) brings(source, destination string, unseen bool) bool {
	return slices.ContainsFunc(t.protected, func(protected string) bool {
		return within(protected, destination) && (unseen || t.exists(filepath.Join(source, protected[len(destination):])))
	})
}

func (t tamperCheck) exists(path string) bool {
	if t.places.remote(path) {
		return false
	}
	_, err := os.Lstat(path)
	return err == nil
}

const integrityValued = "-C --directory --home --lockfile --format --output --include --ignore"

func isIntegrity(c *shell.Command) bool {
	name, _, _ := strings.Cut(c.Name, "@")
	return slices.Contains(shell.IntegrityNames, name) || name == "$INTEGRITY_BIN" || name == "${INTEGRITY_BIN}"
}

func approves(c *shell.Command) bool {
	switch name, _, _ := strings.Cut(c.Name, "@"); {
	case slices.Contains([]string{"opencode", "opencode-ai"}, name): // V1's `run --command` sends a slash command.
		return slices.ContainsFunc(shell.Split(c.Args(), "--command").Values("--command"), func(word shell.Word) bool {
			return word.Text == "integrity"
		})
	case slices.Contains([]string{"node", "bun"}, name) && len(c.Args()) > 0:
		return approves(&shell.Command{Name: shell.ProgramName(c.Args()[0].Text), Words: c.Args()})
	}
	if !isIntegrity(c) && !c.Words[0].Computed {
		return false
	}
	args := shell.Split(c.Args(), integrityValued)
	if len(args.Operands) == 0 || args.Has("-h --help") {
		return false
	}
	command := args.Operands[0]
	return slices.Contains([]string{"lock", "adapter"}, command.Text) || isIntegrity(c) && command.Computed ||
		slices.ContainsFunc(c.Args(), func(word shell.Word) bool {
			return strings.HasPrefix(strings.TrimLeft(word.Text, "-"), "trust-lock")
		})
}

// writesFiles reports whether an inline program uses any of the usual ways to change a file.
func writesFiles(p *shell.Program) bool {
	return slices.ContainsFunc(p.Calls, func(call shell.Call) bool {
		name := strings.TrimSuffix(strings.ToLower(call.Name), "sync")
		if name == "open" {
			arguments, _, _ := p.Arguments(call)
			return strings.Contains(arguments, ">") ||
				slices.ContainsFunc([]string{`'w`, `"w`, `'a'`, `"a"`, `+'`, `+"`}, func(mode string) bool {
					return strings.Contains(arguments, mode)
				})
		}
		return call.Receiver != "stdout" && slices.Contains([]string{
			"write", "writefile", "write_text", "write_bytes", "appendfile", "createwritestream", "file_put_contents", "rm",
			"rmtree", "remove", "unlink", "rename", "replace", "move", "copy", "copyfile", "cp", "truncate", "delete",
		}, name)
	})
}
