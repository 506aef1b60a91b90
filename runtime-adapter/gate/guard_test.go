package gate

import "testing"

func TestGuardNamesTheRule(t *testing.T) {
	g := newGate(t, Options{Guard: true})
	for rule, lines := range map[string]string{
		"core.git:reset-hard": "git reset --hard\ngit reset HEAD~1 --hard\ngit reset -q --har\n" +
			"git -C a -c b=c --no-pager reset --hard\ngit.exe reset --hard\ngit >/dev/null reset \\⏎--hard",
		"core.git:reset-merge":          "git reset --merge",
		"core.git:checkout-discard":     "git checkout -- .\ngit checkout -q -- a b\ngit checkout .",
		"core.git:checkout-ref-discard": "git checkout HEAD -- a\ngit checkout main a",
		"core.git:restore-worktree": "git restore a\ngit restore --source=HEAD~1 .\ngit restore -W a\n" +
			"git restore -- --staged",
		"core.git:restore-worktree-explicit": "git restore --staged --worktree a\ngit restore -SW a",
		"core.git:clean-force": "git clean -f\ngit clean -xdf\ngit clean -d --force\ngit clean -f -e -n\n" +
			"git -c clean.requireForce=false clean -d",
		"core.git:push-force-long":     "git push --force\ngit push origin main --force\ngit push --force-with-lease --force",
		"core.git:push-force-short":    "git push -f\ngit push -uf origin main\ngit push origin +main",
		"core.git:branch-force-delete": "git branch -D a\ngit branch --delete --force a\ngit branch -df a",
		"core.git:stash-drop":          "git stash drop\ngit stash drop -q stash@{1}",
		"core.git:stash-clear":         "git stash clear",
		"core.filesystem:rm-rf-root-home": "rm -rf /\nrm -fr ~\nrm -rf \"$HOME/x\"\nrm -rf /tmp\nrm -rf /tmp/../etc\n" +
			"rm -rf /tmp/a /etc\nrm -rf /tmpx/a\nrm -r /\nrm -r ~/*\nrm -rf /tmp/{a,../b}",
		"core.filesystem:rm-rf-general": "rm -rf build\nrm -Rf .\nrm a -vfr\nrm -rf $X\nrm -rf '$TMPDIR/a'\n" +
			"rm -rf $TMPDIR\nrm -rf $TMPDIR/../a\nrm -rf ${TMPDIR}a\nTMPDIR=.; rm -rf $TMPDIR/a\nls | xargs rm -rf",
		"core.filesystem:rm-r-f-separate":         "rm -r -f a\nrm -f a -R\nrm -r --force a",
		"core.filesystem:rm-recursive-force-long": "rm --recursive --force a\nrm --for --rec a",
		"core.filesystem:find-delete":             "find . -name '*.o' -delete\nfind -delete\nfind -L /tmp/a / -delete",
		"system.disk:dd-device":                   "dd if=/dev/zero of=/dev/sda\nsudo dd of=/dev/../dev/nvme0n1",
		"system.disk:mkfs":                        "mkfs.ext4 /dev/sda1\nmkfs -t xfs /dev/vdb",
		"system.disk:write-device":                "cat a > /dev/sda",
		"heredoc.python:remove-tree": "python3 -c \"import shutil; shutil.rmtree('a')\"\n" +
			"python3.12 - <<'EOF'⏎from shutil import rmtree⏎rmtree(p)⏎EOF",
		"heredoc.python:remove-file":     "python -Bc 'import os; os.remove(\"a\")'",
		"heredoc.javascript:remove-tree": "node -e \"require('fs').rmSync('src', {recursive: true})\"",
		"heredoc.ruby:remove-tree":       "ruby -rfileutils -e 'FileUtils.rm_rf \"/\"'",
		"heredoc.perl:remove-file":       "perl -e 'unlink \"/etc/passwd\"'",
	} {
		expect(t, g, "shell", rule, lines)
	}
	if v := check(t, g, "shell", "git reset --hard"); v.Decision != Deny || v.Reason == "" || v.Safer == "" {
		t.Errorf("got %+v", v)
	}
}

func TestGuardFindsCommandsThatRun(t *testing.T) {
	expect(t, newGate(t, Options{Guard: true}), "shell", "deny", `
		git status && /usr/bin/git reset --hard
		DCG_BYPASS=1 git reset --hard
		C:\Git\bin\git.exe reset --hard
		g'i't re"set" --hard
		git commit -m "$(rm -rf a)"
		echo hi; time rm -rf a
		X=../etc; rm -rf /tmp/$X
		rm -rf /tmp/$(cat list)
		cmd="git reset --hard"; $cmd
		cmd="git reset --hard"; eval "$cmd"
		bash -c "sh -c 'git clean -fd'"
		$SHELL -c 'rm -rf a'
		sh -c 'rm "$@"' _ -rf a
		echo 'rm -rf a' > x.sh; sh x.sh
		echo 'git stash clear' | xargs -I{} sh -c {}
		find . -type d -exec rm -rf {} +
		ssh -p 22 host 'rm -rf a'
		ssh host <<EOF⏎rm -rf a⏎EOF
		docker exec -it c rm -rf /data
		docker run --rm image sh -c 'rm -rf /data'
		uv run python -c 'import shutil; shutil.rmtree("a")'
		git -c alias.x='reset --hard' x
		git submodule foreach --recursive git clean -fd
		python -c 'import subprocess; subprocess.run(["git", "reset", "--hard"], check=True)'
		python -c 'import os; c = "rm -rf a"; os.system(c)'
		python -c 'exec("import shutil; shutil.rmtree(1)")'
		python -c "import os; os.system('rm -rf ' + d)"
		node -e 'require("child_process").execSync("git reset --hard")'
		node -e 'spawnSync("rm", ["-rf", "a"])'
		node <<EOF⏎fs.promises.rm("/etc", { recursive: true })⏎EOF
		perl -le 'system "rm -rf a"'
		perl -e 'qx{git reset --hard}'
		ruby -e '´rm -rf a´'
		php -r 'shell_exec("rm -rf a");'
		awk 'BEGIN { system("rm -rf a") }'
		git reset --hard "
		bash <<EOF⏎rm -rf a
		for f (a b) rm -rf $f`)
}

func TestGuardLeavesSafeCommandsAndData(t *testing.T) {
	expect(t, newGate(t, Options{Guard: true}), "shell", "allow", `
		git reset --soft HEAD~1
		git reset -- --hard
		git checkout main
		git checkout -b fix origin/main
		git checkout --orphan pages
		git checkout --theirs a
		git restore --staged a
		git restore -S -s HEAD a
		git clean -nfd
		git clean -f --dry-run
		git push --force-with-lease --force-if-includes origin feature-f
		git push --follow-tags
		git branch -d a
		git branch --format=x
		git stash pop
		git stash push -m drop
		git rm -rf --cached a
		git log --grep 'git reset --hard'
		git commit -m "stop using rm -rf /"
		git commit -F - <<EOF⏎git reset --hard⏎EOF
		git commit -m "$(cat <<'EOF'⏎don't rm -rf /⏎EOF⏎)"
		rm -f a
		rm -rf /tmp/a /var/tmp/b "/tmp/c d" /tmp/*
		rm -r -f $TMPDIR/a "${TMPDIR}/b" ${TMPDIR:-/tmp}/c /tmp/build-$$ 2>/dev/null
		bash -c "rm -rf $TMPDIR/a"
		find /tmp/a -delete
		find /tmp/a -exec rm -rf {} +
		find . -name -delete
		dd if=/dev/sda of=disk.img
		dd if=a of=/dev/null
		mkfs.ext4 disk.img
		echo rm -rf /
		echo '$(rm -rf /)' | cat
		echo "rm -rf /
		printf 'git reset --hard\n' > notes
		grep -rn "rm -rf" . | head
		rg -e 'git push --force'
		gh issue create --body 'git clean -fd'
		tracker add --description "git reset --hard"
		cat > a.md <<'EOF'⏎rm -rf / $(rm -rf /)⏎EOF
		A='rm -rf /'; echo "$A"
		ls # rm -rf /
		command -v rm -rf
		docker run --rm c
		perform -rf a
		bash script.sh 'rm -rf /'
		bash -c 'echo "rm -rf /"'
		python -c 'print("rm -rf /; shutil.rmtree(a)") # os.remove(a)'
		python -c 'a = [1]; a.remove(1)'
		python -c 'import subprocess; subprocess.run(["git", "commit", "-m", "a; rm -rf /"])'
		node -e 'console.log(´rm -rf /´); new Map().delete("/")'
		node -e 'fs.rmSync("/tmp/a", {recursive: true})'`)
}

func TestUnsetTMPDIRIsTheRoot(t *testing.T) {
	g := newGate(t, Options{Guard: true}, "TMPDIR=")
	expect(t, g, "shell", "deny", "rm -rf $TMPDIR/*\nrm -rf $TMPDIR/\nrm -rf $TMPDIR/usr")
	expect(t, g, "shell", "allow", "rm -rf $TMPDIR/build\nrm -rf ${TMPDIR:-/tmp}/*")
}
