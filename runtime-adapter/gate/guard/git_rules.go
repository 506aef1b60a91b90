package guard

var (
	resetHard = Rule{ID: "core.git:reset-hard", Reason: "git reset --hard discards uncommitted changes",
		Safer: "git stash, then git reset --keep"}
	resetMerge = Rule{ID: "core.git:reset-merge", Reason: "git reset --merge can discard uncommitted changes",
		Safer: "git stash first, or git merge --abort"}
	checkoutPaths = Rule{ID: "core.git:checkout-discard", Reason: "git checkout of paths discards their uncommitted changes",
		Safer: "git stash push -- PATH"}
	checkoutRef = Rule{ID: "core.git:checkout-ref-discard", Reason: "git checkout of paths from a commit overwrites their uncommitted changes",
		Safer: "git show REF:PATH"}
	restore = Rule{ID: "core.git:restore-worktree", Reason: "git restore discards uncommitted changes in the work tree",
		Safer: "git stash push -- PATH, or git restore --staged PATH"}
	restoreExplicit = Rule{ID: "core.git:restore-worktree-explicit", Reason: "git restore --worktree discards uncommitted changes",
		Safer: "git restore --staged PATH"}
	cleanForce = Rule{ID: "core.git:clean-force", Reason: "git clean -f deletes untracked files for good",
		Safer: "git clean -n, or git stash --include-untracked"}
	pushForceLong = Rule{ID: "core.git:push-force-long", Reason: "a forced push can destroy commits on the remote",
		Safer: "git push --force-with-lease"}
	pushForceShort = Rule{ID: "core.git:push-force-short", Reason: "a forced push can destroy commits on the remote",
		Safer: "git push --force-with-lease"}
	branchForce = Rule{ID: "core.git:branch-force-delete", Reason: "deleting a branch by force can lose unmerged commits",
		Safer: "git branch -d NAME"}
	stashDrop = Rule{ID: "core.git:stash-drop", Reason: "git stash drop deletes stashed changes",
		Safer: "git stash show -p, or git stash pop"}
	stashClear = Rule{ID: "core.git:stash-clear", Reason: "git stash clear deletes every stash", Safer: "git stash list"}

	checkoutForce = Rule{ID: "core.git:checkout-force", Reason: "a forced checkout or switch discards uncommitted changes",
		Safer: "git stash, then the same command without forcing it"}
	removeForce = Rule{ID: "core.git:rm-force", Reason: "git rm -f deletes files along with their uncommitted changes",
		Safer: "git rm without -f, or git rm --cached PATH"}
	overwriteTree = Rule{ID: "core.git:overwrite-worktree", Reason: "it overwrites the work tree, uncommitted changes included",
		Safer: "git stash first"}
	worktreeForce = Rule{ID: "core.git:worktree-force", Reason: "it discards the uncommitted changes of a work tree or a submodule",
		Safer: "the same command without --force, which stops at uncommitted changes"}
	pushMirror = Rule{ID: "core.git:push-mirror", Reason: "it deletes or overwrites every branch of the remote that differs from here",
		Safer: "git push REMOTE BRANCH, or git push --all"}
	pushDelete = Rule{ID: "core.git:push-delete-main", Reason: "it deletes the remote's main branch",
		Safer: "git ls-remote --heads REMOTE, to find the branch that you meant"}
	deleteRef = Rule{ID: "core.git:delete-ref", Reason: "it deletes a branch or the stash with its reflog, merged or not",
		Safer: "git branch -d NAME, or git stash list"}
	expireReflog = Rule{ID: "core.git:reflog-expire", Reason: "it erases the reflog, by which lost commits are found again",
		Safer: "git reflog show, or git gc, which drops only old entries"}
	pruneNow = Rule{ID: "core.git:prune-now", Reason: "it erases the commits and stashes that could still be brought back",
		Safer: "git gc, which keeps the last two weeks"}
	rewriteHistory = Rule{ID: "core.git:rewrite-history", Reason: "it rewrites every commit, and may erase the reflog and uncommitted changes",
		Safer: "the same command in a fresh clone"}
)
