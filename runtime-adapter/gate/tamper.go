package gate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"integrity/runtime-adapter/gate/guard"
	"integrity/scan/shell"
)

// What the agent is told to do instead of tampering.
const (
	AskToLock    = "ask them to run /integrity lock"
	askToCommit  = "git would revert or remove one of them, so name only the paths that you changed, or ask the user to commit them"
	askToRunThat = "ask them to run this themselves"
)

// Tampering gives the agent's next step if a command line, run in dir, would approve or switch off what integrity checks
// (integrity lock, adapter install or uninstall, exec --trust-lock, removing its package), or write, move, revert or remove one of
// the protected files or folders. Otherwise it gives "". All paths are absolute. A command over the limits counts as tampering.
func Tampering(command, dir string, protected []string) (step string) {
	script, err := shell.Parse(command)
	if err != nil {
		return askToRunThat
	}
	t := newTamperCheck(dir, protected)
	t.dirs, _ = t.places.folders(script, t.places.project)
	for _, redirect := range script.Redirects {
		if redirect.Writes && (t.names(redirect.Target, false) || redirect.Target.Computed && t.mentions(command)) {
			return AskToLock
		}
	}
	if slices.ContainsFunc(script.Programs, func(p *shell.Program) bool { return t.mentions(p.Text) && writesFiles(p) }) {
		return AskToLock
	}
	afterAdd := false
	for _, c := range script.Commands {
		switch {
		case approves(c) || !c.Wraps() && t.changes(c, command):
			return AskToLock
		case uninstalls(c):
			return askToRunThat
		case !c.Settled && t.reverts(c, afterAdd):
			return askToCommit
		}
		git, _ := c.Git()
		afterAdd = afterAdd || git.Subcommand == "add"
	}
	return ""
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
	case isGit && git.Subcommand != "apply" && len(riskyFlags(c)) == 0:
		r := revertOf(git)
		words = r.pathspecs
		if r.sourceOrPath {
			words = append([]shell.Word{r.source}, words...)
		}
	case c.Name == "find" && slices.Contains(riskyFlags(c), "-delete"):
		roots, expression := shell.FindRoots(c.Args())
		return t.mentions(shell.Join(expression)) || slices.ContainsFunc(roots, func(root shell.Word) bool {
			return t.names(root, !narrowed(expression, t.protected))
		})
	case onlyReads(c):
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
	writer := slices.Contains(writers, c.Name)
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
	args, deletes := shell.Split(c.Args(), "-t --target-directory"), false
	words := slices.Concat(args.Operands, args.Values("-t --target-directory"))
	if c.Name == "rsync" {
		args, deletes = guard.RsyncArguments(c)
		words = args.Operands
	}
	if len(words) < 2 || c.Name != "mv" && !args.Has("-r -R -a --recursive --archive") {
		return false
	}
	for _, target := range t.places.namedFromAll(t.dirs, words[len(words)-1]) {
		for _, word := range words[:len(words)-1] {
			// These spellings copy what is in the folder, and not the folder. BSD's cp reads a final slash as rsync does.
			copiesContents := args.Has("-T --no-target-directory") || !isFolder(target) || filepath.Base(word.Text) == "." ||
				c.Name != "mv" && strings.HasSuffix(word.Text, "/")
			for _, source := range t.places.namedFromAll(t.dirs, word) {
				// What is not there yet may be made earlier on the line, and hold anything.
				unseen := deletes || !word.Glob && !t.exists(source)
				name := filepath.Base(source)
				if !word.Glob {
					name = filepath.Base(word.Text)
				}
				if t.replacesProtected(source, filepath.Join(target, name), unseen) ||
					copiesContents && t.replacesProtected(source, target, unseen) {
					return true
				}
			}
		}
	}
	return false
}

// replacesProtected reports whether source, put in the place of destination, has a file where a protected one belongs.
func (t tamperCheck) replacesProtected(source, destination string, unseen bool) bool {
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
