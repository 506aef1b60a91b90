package guard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	repository "integrity/audit/git"
	"integrity/scan/shell"
)

func (l *locator) checkGit(c *shell.Command, git shell.Git) *Rule {
	if len(git.Args) > 0 && slices.Contains([]string{"-h", "--help"}, git.Args[0].Text) {
		return nil
	}
	switch git.Subcommand {
	case "checkout":
		return l.checkCheckout(gitFolders(c, git), shell.Split(git.Args, "-b -B --orphan --conflict --pathspec-from-file"))
	case "push":
		return l.checkPush(shell.Split(git.Args, "-o --push-option --repo --receive-pack --exec"))
	case "apply":
		args := shell.Split(git.Args, "")
		return when(args.Has("-R --reverse") && !args.Has("--check --cached --stat") && isWorkTreeDiff(c.Upstream), &overwriteTree)
	}
	return cmp.Or(checkUncommitted(git), checkHistory(git))
}

func gitFolders(c *shell.Command, git shell.Git) []*shell.Folder {
	folders := slices.Clone(c.Folders)
	for _, to := range git.Global.Values("-C") {
		for i, from := range folders {
			folders[i] = &shell.Folder{From: from, To: to, Checked: true}
		}
	}
	return folders
}

func isWorkTreeDiff(c *shell.Command) bool {
	if c == nil {
		return false
	}
	git, _ := c.Git()
	args := shell.Split(git.Args, "")
	return git.Subcommand == "diff" && (len(args.Operands) == args.AfterDashes || args.Operands[0].Text == "HEAD" && len(args.Operands) == 1)
}

// sets reports whether git is given a setting with -c, by the start of its lower-case key=value.
func sets(git shell.Git, prefix string) bool {
	return slices.ContainsFunc(git.Global.Values("-c"), func(setting shell.Word) bool {
		return strings.HasPrefix(strings.ToLower(setting.Text), prefix)
	})
}

// verb gives the word after a subcommand such as stash.
func verb(args shell.Arguments) string {
	if len(args.Operands) > args.AfterDashes {
		return args.Operands[0].Text
	}
	return ""
}

// checkUncommitted finds the loss of work that is in no commit.
func checkUncommitted(git shell.Git) *Rule {
	switch git.Subcommand {
	case "reset":
		args := shell.Split(git.Args, "--pathspec-from-file")
		return cmp.Or(when(args.Has("--hard"), &resetHard), when(args.Has("--merge"), &resetMerge))
	case "switch":
		args := shell.Split(git.Args, "-c -C --create --force-create --orphan --conflict")
		return when(args.Has("-f --force --discard-changes"), &checkoutForce)
	case "restore":
		args := shell.Split(git.Args, "-s --source --conflict --pathspec-from-file")
		if !args.Has("-S --staged") {
			return when(len(git.Args) > 0, &restore)
		}
		return when(args.Has("-W --worktree"), &restoreExplicit)
	case "clean":
		args := shell.Split(git.Args, "-e --exclude")
		dryRun := args.Has("-n --dry-run") && !args.Has("--no-dry-run")
		return when((sets(git, "clean.requireforce=") || args.Has("-f --force")) && !dryRun, &cleanForce)
	case "rm":
		args := shell.Split(git.Args, "--pathspec-from-file")
		return when(args.Has("-f --force") && !args.Has("--cached -n --dry-run"), &removeForce)
	case "read-tree":
		args := shell.Split(git.Args, "")
		return when(args.Has("--reset") && args.Has("-u") && !args.Has("-n --dry-run"), &overwriteTree)
	case "checkout-index":
		args := shell.Split(git.Args, "--prefix")
		return when(args.Has("-f --force") && !args.Has("--prefix --temp"), &overwriteTree)
	case "worktree", "submodule":
		args := shell.Split(git.Args, "")
		return when(args.Has("-f --force") && slices.Contains([]string{"remove", "deinit", "update"}, verb(args)), &worktreeForce)
	case "stash":
		action := verb(shell.Split(git.Args, "-m --message"))
		return cmp.Or(when(action == "drop", &stashDrop), when(action == "clear", &stashClear))
	}
	return nil
}

// checkHistory finds the loss of commits, or of the means to find them again.
func checkHistory(git shell.Git) *Rule {
	switch git.Subcommand {
	case "branch":
		args := shell.Split(git.Args, "-u --set-upstream-to --format --sort")
		return when(args.Has("-D") || args.Has("-d --delete") && args.Has("-f --force"), &branchForce)
	case "update-ref":
		args := shell.Split(git.Args, "-m")
		return when(args.Has("-d") && (strings.HasPrefix(verb(args), "refs/heads/") ||
			slices.Contains([]string{"HEAD", "refs/stash"}, verb(args))),
			&deleteRef)
	case "reflog":
		args := shell.Split(git.Args, "")
		return when(slices.Contains([]string{"expire", "delete", "drop"}, verb(args)) && !args.Has("-n --dry-run"), &expireReflog)
	case "gc":
		now := slices.ContainsFunc(shell.Split(git.Args, "").Values("--prune"), func(date shell.Word) bool {
			return date.Text == "now" || date.Text == "all" || strings.HasPrefix(date.Text, "0")
		})
		return cmp.Or(when(sets(git, "gc.reflogexpire"), &expireReflog), when(now || sets(git, "gc.pruneexpire=now"), &pruneNow))
	case "prune":
		return when(!shell.Split(git.Args, "").Has("-n --dry-run"), &pruneNow)
	case "filter-branch", "filter-repo":
		return when(!shell.Split(git.Args, "").Has("--analyze --dry-run --version"), &rewriteHistory)
	}
	return nil
}

func (l *locator) checkCheckout(folders []*shell.Folder, args shell.Arguments) *Rule {
	refs := len(args.Operands) - args.AfterDashes
	forced := when(args.Has("-f --force"), &checkoutForce)
	switch {
	case args.Has("-b -B --orphan"):
		return forced
	case refs == 0 && args.AfterDashes > 0, args.Has("--pathspec-from-file"):
		return &checkoutPaths
	case args.AfterDashes > 0:
		return &checkoutRef
	case args.Has("-p --patch --ours --theirs"):
		return forced
	case refs > 1:
		return &checkoutRef
	case refs == 1 && l.isPathspec(folders, args.Operands[0]):
		return &checkoutPaths
	}
	return forced
}

// isPathspec reports whether git checkout takes its only operand for paths: no ref can have that name, or a file has it and no ref does.
func (l *locator) isPathspec(folders []*shell.Folder, word shell.Word) bool {
	name := word.Text
	if word.Base != "" || strings.IndexAny(name, "./") == 0 && !strings.HasPrefix(name, "...") ||
		name == ":/" || strings.HasSuffix(name, "/") ||
		!word.Computed && strings.ContainsAny(name, "*?[") {
		return true
	}
	return slices.ContainsFunc(l.locate(folders, word), func(at location) bool {
		return l.stat(at) != nil && !hasRef(filepath.Dir(filepath.FromSlash(at.path)), name)
	})
}

// gitFile reads a file of the repository around a folder. Starting git would take a hundred times as long as a verdict.
func gitFile(folder, name string) string {
	root := repository.FindRoot(folder)
	if root == "" {
		return ""
	}
	name = filepath.Join(cmp.Or(repository.MainRoot(root), root), ".git", filepath.FromSlash(name))
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := os.ReadFile(name) // What cannot be read names no ref.
	return string(text)
}

func hasRef(folder, name string) bool {
	packed := gitFile(folder, "packed-refs")
	return slices.ContainsFunc([]string{"refs/heads/" + name, "refs/tags/" + name}, func(ref string) bool {
		return strings.Contains(packed, " "+ref+"\n") || gitFile(folder, ref) != ""
	})
}

func (l *locator) checkPush(args shell.Arguments) *Rule {
	specs := shell.Texts(args.Operands)
	has := func(test func(spec string) bool) bool { return slices.ContainsFunc(specs, test) }
	switch {
	case args.Has("--force"):
		return &pushForceLong
	case args.Has("-f") || has(func(spec string) bool { return strings.HasPrefix(spec, "+") }):
		return &pushForceShort
	case args.Has("-n --dry-run"):
		return nil
	case args.Has("--mirror"), args.Has("--prune") && (args.Has("--all --branches") || has(func(spec string) bool {
		return strings.HasSuffix(spec, "heads/*")
	})):
		return &pushMirror
	}
	return when(has(func(spec string) bool {
		branch, emptied := strings.CutPrefix(spec, ":")
		return (emptied || args.Has("-d --delete")) && l.isMainBranch(specs[0], branch)
	}), &pushDelete)
}

func (l *locator) isMainBranch(remote, ref string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")
	return slices.Contains([]string{"main", "master", "trunk", "HEAD"}, name) ||
		strings.TrimSpace(gitFile(l.Dir, "refs/remotes/"+remote+"/HEAD")) == "ref: refs/remotes/"+remote+"/"+name
}
