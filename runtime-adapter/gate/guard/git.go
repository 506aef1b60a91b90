package guard

import (
	"slices"
	"strings"

	"integrity/scan/shell"
)

var (
	resetHard  = Rule{"core.git:reset-hard", "git reset --hard discards uncommitted changes", "git stash, then git reset --keep"}
	resetMerge = Rule{"core.git:reset-merge", "git reset --merge can discard uncommitted changes",
		"git stash first, or git merge --abort"}
	checkoutPaths = Rule{"core.git:checkout-discard", "git checkout of paths discards their uncommitted changes",
		"git stash push -- PATH"}
	checkoutRef = Rule{"core.git:checkout-ref-discard", "git checkout of paths from a commit overwrites their uncommitted changes",
		"git show REF:PATH"}
	restore = Rule{"core.git:restore-worktree", "git restore discards uncommitted changes in the work tree",
		"git stash push -- PATH, or git restore --staged PATH"}
	restoreExplicit = Rule{"core.git:restore-worktree-explicit", "git restore --worktree discards uncommitted changes",
		"git restore --staged PATH"}
	cleanForce = Rule{"core.git:clean-force", "git clean -f deletes untracked files for good",
		"git clean -n, or git stash --include-untracked"}
	pushForceLong  = Rule{"core.git:push-force-long", "a forced push can destroy commits on the remote", "git push --force-with-lease"}
	pushForceShort = Rule{"core.git:push-force-short", "a forced push can destroy commits on the remote", "git push --force-with-lease"}
	branchForce    = Rule{"core.git:branch-force-delete", "deleting or moving a branch by force can lose unmerged commits",
		"git branch -d NAME"}
	stashDrop  = Rule{"core.git:stash-drop", "git stash drop deletes stashed changes", "git stash show -p, or git stash pop"}
	stashClear = Rule{"core.git:stash-clear", "git stash clear deletes every stash", "git stash list"}
)

func checkGit(git shell.Git) *Rule {
	if len(git.Args) > 0 && slices.Contains([]string{"-h", "--help"}, git.Args[0].Text) {
		return nil
	}
	switch git.Subcommand {
	case "reset":
		args := shell.Split(git.Args, "--pathspec-from-file")
		if args.Has("--hard") {
			return &resetHard
		}
		return when(args.Has("--merge"), &resetMerge)
	case "checkout":
		return checkCheckout(shell.Split(git.Args, "-b -B --orphan --conflict --pathspec-from-file"))
	case "restore":
		args := shell.Split(git.Args, "-s --source --conflict --pathspec-from-file")
		if !args.Has("-S --staged") {
			return when(len(git.Args) > 0, &restore)
		}
		return when(args.Has("-W --worktree"), &restoreExplicit)
	case "clean":
		args := shell.Split(git.Args, "-e --exclude")
		unasked := slices.ContainsFunc(git.Global.Values("-c"), func(setting shell.Word) bool {
			return strings.HasPrefix(strings.ToLower(setting.Text), "clean.requireforce=")
		})
		dryRun := args.Has("-n --dry-run") && !args.Has("--no-dry-run")
		return when((unasked || args.Has("-f --force")) && !dryRun, &cleanForce)
	case "push":
		args := shell.Split(git.Args, "-o --push-option --repo --receive-pack --exec")
		if args.Has("--force") {
			return &pushForceLong
		}
		plus := slices.ContainsFunc(args.Operands, func(refspec shell.Word) bool { return strings.HasPrefix(refspec.Text, "+") })
		return when(args.Has("-f") || plus, &pushForceShort)
	case "branch":
		return when(shell.Split(git.Args, "-u --set-upstream-to --format --sort").Has("-D -f --force"), &branchForce)
	case "stash":
		if operands := shell.Split(git.Args, "-m --message"); len(operands.Operands) > operands.AfterDashes {
			if operands.Operands[0].Text == "drop" {
				return &stashDrop
			}
			return when(operands.Operands[0].Text == "clear", &stashClear)
		}
	}
	return nil
}

func checkCheckout(args shell.Arguments) *Rule {
	refs := len(args.Operands) - args.AfterDashes
	switch {
	case args.Has("-b -B --orphan"):
		return nil
	case refs == 0 && args.AfterDashes > 0, args.Has("--pathspec-from-file"):
		return &checkoutPaths
	case args.AfterDashes > 0:
		return &checkoutRef
	case args.Has("-p --patch --ours --theirs"):
		return nil
	case refs > 1:
		return &checkoutRef
	case refs == 1:
		// No branch can be called . or start with ./, so these are paths.
		first := args.Operands[0].Text
		return when(first == "." || strings.HasPrefix(first, "./") || strings.HasPrefix(first, "../"), &checkoutPaths)
	}
	return nil
}

func when(broken bool, rule *Rule) *Rule {
	if broken {
		return rule
	}
	return nil
}
