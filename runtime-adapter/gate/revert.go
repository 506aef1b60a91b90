package gate

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	repository "integrity/audit/git"
	"integrity/audit/settings/rule"
	"integrity/lockfile"
	"integrity/scan/shell"
)

// revert is what a git command does to the files of the work tree that its pathspecs take in.
type revert struct {
	pathspecs []shell.Word
	// tracked says that tracked files are set to what source has: a commit, or if it is empty the index.
	tracked bool
	source  shell.Word
	// sourceOrPath marks a source that is the first pathspec unless a commit has that name.
	sourceOrPath bool
	// onlyUncommitted spares the files that are as HEAD has them, which change only as in any switch of branches.
	onlyUncommitted bool
	// untracked and ignored say which other files are removed, and sparesFolders that those in an untracked folder are not.
	untracked, ignored, sparesFolders bool
}

// revertOf gives the zero revert for a command that discards nothing.
func revertOf(git shell.Git) revert {
	head, everything := shell.Literal("HEAD"), []shell.Word{shell.Literal(":/")}
	args := shell.Split(git.Args, "-b -B -c -C -e -m -s --conflict --exclude --message --orphan --pathspec-from-file --source")
	if git.Subcommand == "checkout" || git.Subcommand == "switch" || git.Subcommand == "restore" { // Their -m takes no value.
		args = shell.Split(git.Args, "-b -B -c -C -s --conflict --create --force-create --orphan --pathspec-from-file --source")
	}
	named, paths := args.Operands[:len(args.Operands)-args.AfterDashes], args.Operands
	if args.Has("-h --help") {
		return revert{}
	} else if args.Has("--pathspec-from-file") {
		paths, args.AfterDashes = slices.Concat(paths, everything), args.AfterDashes+1
	}
	first := func(words []shell.Word, otherwise shell.Word) shell.Word {
		return append(slices.Clip(words), otherwise)[0]
	}
	switch git.Subcommand {
	case "stash":
		verb := first(named, shell.Literal("push")).Text
		if verb != "push" && verb != "save" {
			return revert{}
		} else if paths = paths[min(1, len(named)):]; len(paths) == 0 || verb == "save" {
			paths = everything
		}
		all := args.Has("-a --all")
		return revert{pathspecs: paths, tracked: true, source: head, untracked: all || args.Has("-u --include-untracked"), ignored: all}
	case "reset":
		if args.Has("--hard --merge") {
			return revert{pathspecs: everything, tracked: true, source: first(named, head)}
		}
	case "restore":
		if staged := args.Has("-S --staged"); !staged {
			return revert{pathspecs: paths, tracked: true, source: first(args.Values("-s --source"), shell.Word{})}
		} else if args.Has("-W --worktree") {
			return revert{pathspecs: paths, tracked: true, source: first(args.Values("-s --source"), head)}
		}
	case "checkout", "switch":
		r := revert{tracked: true, onlyUncommitted: args.Has("-f --force --discard-changes")}
		if git.Subcommand == "checkout" && !args.Has("-b -B --orphan") {
			r.source = first(named, shell.Word{})
			r.pathspecs, r.sourceOrPath = paths[min(1, len(named)):], len(named) > 0 && args.AfterDashes == 0
		}
		return r
	case "clean":
		if !args.Has("-n --dry-run") || args.Has("--no-dry-run") {
			r := revert{pathspecs: paths, untracked: !args.Has("-X"), ignored: args.Has("-x -X")}
			if len(paths) == 0 {
				r.pathspecs, r.sparesFolders = []shell.Word{shell.Literal(".")}, !args.Has("-d")
			}
			for _, kept := range args.Values("-e --exclude") {
				if !args.Has("-X") && !strings.HasPrefix(kept.Text, "!") {
					r.pathspecs = append(slices.Clip(r.pathspecs), shell.Literal(":!"+strings.TrimPrefix(kept.Text, "/")))
				}
			}
			return r
		}
	case "checkout-index", "read-tree":
		if args.Has("-a --all -u") {
			return revert{pathspecs: everything, tracked: true, source: first(named, shell.Word{})}
		}
	}
	return revert{}
}

// reverts reports whether a git command would discard an uncommitted change to a protected file, or set it to another
// commit's version. It asks the repository, since nearly every such command is harmless. afterAdd says that the line may stage files first.
func (t tamperCheck) reverts(c *shell.Command, afterAdd bool) bool {
	git, _ := c.Git()
	r := revertOf(git)
	if !r.tracked && !r.untracked && !r.ignored {
		return false
	}
	for _, folder := range c.Folders {
		for _, to := range git.Global.Values("-C") {
			folder = &shell.Folder{From: folder, To: to, Checked: true}
		}
		dirs, known := t.places.reached(t.places.project, folder)
		if !known {
			dirs = t.dirs
		}
		if slices.ContainsFunc(dirs, func(dir string) bool { return t.revertsFrom(dir, r, afterAdd) }) {
			return true
		}
	}
	return false
}

func (t tamperCheck) revertsFrom(dir string, r revert, afterAdd bool) bool {
	if t.places.remote(dir) {
		return false
	}
	root := repository.FindRoot(dir)
	if root == "" || len(t.takenIn(root, dir, r.widest())) == 0 {
		return false
	}
	repo, err := repository.Open(root)
	if err != nil {
		return true
	}
	defer repo.Close()
	if r.source.Text != "" && !r.source.Computed {
		// A commit that git lacks may be fetched or made earlier on the line. Uncommitted changes are lost all the same.
		if commit, err := repo.Commit(r.source.Text); err == nil {
			r.source = shell.Literal(commit)
		} else if r.sourceOrPath {
			r.pathspecs, r.source = append([]shell.Word{r.source}, r.pathspecs...), shell.Word{}
		} else {
			r.source = shell.Literal("HEAD")
		}
	}
	if r.onlyUncommitted && len(r.pathspecs) == 0 {
		r.pathspecs, r.source = []shell.Word{shell.Literal(":/")}, shell.Literal("HEAD")
	} else if r.source.Computed {
		r.source = shell.Literal("HEAD")
	}
	return slices.ContainsFunc(t.takenIn(root, dir, r.pathspecs), func(file string) bool {
		changed, err := r.changes(repo, dir, file, afterAdd)
		return changed || err != nil
	})
}

// widest gives the pathspecs of every reading of the command, so that git is not started for one that cannot matter.
func (r revert) widest() []shell.Word {
	if r.onlyUncommitted {
		return []shell.Word{shell.Literal(":/")}
	} else if r.sourceOrPath && !r.source.Computed {
		return append([]shell.Word{r.source}, r.pathspecs...)
	}
	return r.pathspecs
}

// takenIn gives the protected files of a repository that pathspecs, given in dir, take in.
func (t tamperCheck) takenIn(root, dir string, pathspecs []shell.Word) []string {
	return slices.DeleteFunc(slices.Clone(t.protected), func(file string) bool {
		included, onlyExcludes := false, len(pathspecs) > 0
		for _, word := range pathspecs {
			takes, excludes := t.matchesPathspec(root, dir, word, file)
			if takes && excludes {
				return true
			}
			included, onlyExcludes = included || takes, onlyExcludes && excludes
		}
		return !included && !onlyExcludes || repository.FindRoot(filepath.Dir(file)) != root
	})
}

// matchesPathspec reads a pathspec as gitglossary(7) describes it. What it cannot tell is taken to include the file.
func (t tamperCheck) matchesPathspec(root, dir string, word shell.Word, file string) (takes, excludes bool) {
	if word.Computed {
		return true, false
	}
	if rest, hasMagic := strings.CutPrefix(word.Text, ":"); hasMagic {
		pattern := strings.TrimLeft(rest, "/!^")
		magic := rest[:len(rest)-len(pattern)]
		if strings.HasPrefix(rest, "(") {
			magic, pattern, _ = strings.Cut(rest, ")")
		}
		if strings.Contains(magic, "/") || strings.Contains(magic, "top") {
			dir = root
		}
		word, excludes = shell.Literal(pattern), strings.ContainsAny(magic, "!^") || strings.Contains(magic, "exclude")
	}
	return slices.ContainsFunc(t.places.named(dir, word), func(path string) bool {
		return within(file, path) || strings.ContainsAny(word.Text, "*?") && rule.Match(fold(path), fold(file))
	}), excludes
}

// changes reports whether the revert, run in dir, changes a file that it takes in.
func (r revert) changes(repo *repository.Repo, dir, file string, afterAdd bool) (bool, error) {
	name := filepath.ToSlash(strings.TrimPrefix(file[len(repo.Root):], separator))
	_, statErr := os.Lstat(file)
	exists := statErr == nil
	_, tracked := repo.Index.Find(name)
	if exists && !tracked {
		ignored, err := repo.Ignored([]string{name})
		if err != nil {
			return false, err
		}
		folder := filepath.Dir(file)
		spared := r.sparesFolders && folder != dir && len(repo.Index.Below(filepath.ToSlash(filepath.Dir(name)))) == 0
		if !spared && (ignored[0] && r.ignored || !ignored[0] && r.untracked) {
			return true, nil
		}
		tracked = afterAdd && !ignored[0] && r.source.Text != ""
	}
	if !r.tracked {
		return false, nil
	}
	next, found, err := repo.Blob(r.source.Text+":"+name, lockfile.MaxSize)
	if !found || !exists {
		return found || exists && tracked, err
	}
	now, err := os.ReadFile(file)
	withLF := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) } // as a checkout may convert it
	return !bytes.Equal(withLF(now), withLF(next)), err
}
