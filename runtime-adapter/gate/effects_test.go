package gate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"integrity/scan/shell"
)

func write(t *testing.T, g *Gate, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(g.options.Project, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestGuardJudgesWhatIsDeleted(t *testing.T) {
	g := newGate(t, Options{Guard: true})
	for want, lines := range map[string]string{
		"core.filesystem:delete-git": `
			rm -r .git
			rm -R src/../.git/
			cd src && rm -r ../.git
			rm -r .[!.]*
			rm .git/index
			g=.git; rm -r "$g/objects"
			find . -name .git -exec rm -r {} +
			find .git -type f | xargs rm
			: > .git/HEAD`,
		"core.filesystem:delete-system": `
			sudo rm -r /etc
			rm -f /etc/passwd
			cd /etc; rm hosts
			unlink /usr/bin/env
			shred -u ~/.ssh/key
			cd / && rm -r *
			find /var/log -name '*.log' -exec rm {} \;
			find /etc -type f -print0 | grep -z conf | sudo xargs -0 rm
			find /etc | while read f; do rm "$f"; done
			rm $(find /etc -type f)
			rsync -a --delete empty/ /etc/`,
		"core.filesystem:delete-outside": `
			rm -r ~/Documents
			rm -r /home/sam
			rm -r ../outside
			rm -r docs/out/
			rm ~/*.pdf
			cd && rm *
			d=~/Documents; rm -r "$d"
			for d in /home/sam; do rm -r $d; done
			for f in ~/Documents/*; do rm "$f"; done
			find ~ -exec sh -c 'rm "$1"' _ {} \;
			find ~ -type f | xargs -I{} rm {}
			ls ~/Documents/* | xargs rm
			rsync -a --delete-after src/ ~/Documents
			rsync -az --delete src/ host:/srv/www`,
		"core.filesystem:delete-project": "rm -r ../project\nrm -r $PWD\nrsync -a --delete /tmp/a/ .\nfind . -type f -exec rm {} +",
		"core.filesystem:overwrite-system": `
			echo > /etc/passwd
			f=/etc/hosts; echo a > $f
			echo a | sudo tee /etc/fstab
			cp /dev/null ~/.ssh/key
			truncate -s 0 /etc/passwd
			dd if=/dev/zero of=/etc/passwd`,
		"core.filesystem:move-system": "mv /etc /tmp/\nmv ~/.ssh old\nmv ~ /tmp/a",
		"core.filesystem:delete-tree": `
			rm -r src
			rm -r -- -f
			cd src && rm -r *
			find . -name '*.o' | xargs rm
			rsync -a --delete src/ docs/
			rsync -a --delete --exclude .git /tmp/a/ .`,
		"core.filesystem:delete-unknown": "rm -r \"$DIR\"\ncd \"$DIR\" && rm -r a\nssh host rm -r a",
		"allow": `
			rm README.md src/*.o
			rm -f .git/index.lock .git/hooks/pre-commit
			rm ~/Downloads/a.zip
			rm "$file"
			rm -r /tmp/a
			echo a >> ~/.bashrc
			echo a > /etc/apt/sources.list.d/new-one.list
			cp tool /usr/local/bin/
			cp /etc/hosts .
			mv src old
			find /etc -name '*.conf' | xargs grep a
			rsync -an --delete src/ /etc/
			rsync -a --delete src/ /tmp/a/
			rsync -a src/ host:/srv/www`,
	} {
		expect(t, g, "shell", want, lines)
	}
}

func TestGuardLetsTemporaryFoldersGo(t *testing.T) {
	g := newGate(t, Options{Guard: true})
	expect(t, g, "shell", "allow", `
		d=$(mktemp -d) && cp README.md "$d" && rm -rf "$d"
		d="$(mktemp -d -t a.XXXX)"; trap 'rm -rf "$d"' EXIT; ls
		d=´mktemp -d´; trap "rm -rf $d" EXIT
		export D=$(mktemp -d); sudo rm -rf "${D:?}"/*
		d=$(mktemp -d); out=$d/out; rm -rf $out $d/{a,b}
		d=$(mktemp -d); cd "$d"; rm -rf out
		d=$(mktemp -d) || exit 1; find "$d" -delete
		d=$TMPDIR/a; rm -rf "$d"
		d=/tmp/a; rm -rf "$d/out"; d=/etc
		f() { local d=$(mktemp -d); rm -rf "$d"; }; f
		for i in 1 2; do d=$(mktemp -d); rm -rf "$d"; done
		cd /tmp && rm -rf a
		cd /tmp; rm -rf a
		cd /tmp/none && ls && rm -rf *
		cd /tmp/none || exit; rm -rf *
		mkdir -p /tmp/none; cd /tmp/none; rm -rf a
		(cd /tmp && rm -rf a)
		find /tmp/a -name '*.o' | xargs rm -rf`)
	expect(t, g, "shell", "deny", `
		d=/etc; rm -rf "$d/x"
		d=$(mktemp -d); rm -rf "$d/.."
		d=$(mktemp -d); rm -rf "$d" src
		d=$(mktemp -d); rm -rf $d/{a,..}
		d=$(mktemp -d); rm -rf "${d%/*}"
		d=$(mktemp -d); rm -rf '$d'
		d=$(mktemp -d; echo /); rm -rf $d
		d=$(dirname $(mktemp)); rm -rf $d
		d="/tmp/a /etc"; rm -rf $d
		d=src; false && d=/tmp/a; rm -rf $d
		d=src; if false; then d=/tmp/a; fi; rm -rf $d
		d=src; case a in b) d=/tmp/a;; a) rm -rf $d;; esac
		(d=/tmp/a); rm -rf "$d"/*
		d=/tmp/a | cat; rm -rf "$d"/*
		d=/tmp/a & rm -rf "$d"/*
		d=/tmp/a rm -rf "$d"/*
		d=/tmp/a; sh -c 'rm -rf "$d"/*'
		d=/tmp/a; read d; rm -rf $d
		d=/tmp/a; unset d; rm -rf $d/*
		d=/tmp/a; . ./env.sh; rm -rf $d
		d=/tmp/a; trap 'rm -rf $d' EXIT; d=src
		d=/tmp/a; for i in 1 2; do rm -rf $d; d=src; done
		f() { d=src; }; d=/tmp/a; f; rm -rf $d
		for d in /tmp/a src; do rm -rf $d; done
		cd /srv && rm -rf x
		cd /tmp && rm -rf .
		cd /tmp && rm -rf ../etc
		cd /tmp/none; rm -rf *
		cd /tmp/none && ls; rm -rf *
		cd /tmp/none || rm -rf *
		cd /tmp/none && ls || rm -rf *
		! cd /tmp/none && rm -rf *
		false && cd /tmp; rm -rf a
		(cd /tmp); rm -rf a
		cd /tmp | cat; rm -rf a
		sh -c 'cd /tmp'; rm -rf a
		cd /tmp && cd - && rm -rf a
		pushd /tmp; popd; rm -rf a
		cd /tmp && ssh host rm -rf a
		cd /tmp && env -C / rm -rf a
		cd /tmp; while true; do rm -rf a; cd; done
		f() { cd; }; cd /tmp; f; rm -rf a
		cd /tmp && ls ~ | xargs rm -rf
		cd /tmp && rm -rf "$X"
		rm -rf ../outside`)
	expect(t, g, "shell", "deny", "rm -rf "+filepath.ToSlash(g.options.Project)+"/src")
}

func TestGuardJudgesWhatGitLoses(t *testing.T) {
	g := newGate(t, Options{Guard: true})
	write(t, g, map[string]string{
		".git/HEAD": "ref: refs/heads/main\n", ".git/objects/x": "", ".git/refs/heads/docs": "1\n",
		".git/refs/remotes/origin/HEAD": "ref: refs/remotes/origin/stable\n",
	})
	for want, lines := range map[string]string{
		"core.git:checkout-force": "git checkout -f\ngit checkout --force main\ngit checkout -fb a\ngit switch -f a\ngit " +
			"switch --discard-changes a",
		"core.git:checkout-discard": "git checkout README.md\ngit checkout src\ngit checkout '*.go'\ncd src; " +
			"git checkout deep\ngit -C src checkout deep",
		"core.git:rm-force":           "git rm -rf src",
		"core.git:overwrite-worktree": "git read-tree -u --reset HEAD\ngit checkout-index -af\ngit diff | git apply -R",
		"core.git:worktree-force":     "git worktree remove -f ../a\ngit submodule deinit --force a",
		"core.git:push-mirror":        "git push --mirror\ngit push --prune --all origin",
		"core.git:push-delete-main":   "git push origin :main\ngit push -d origin a master\ngit push origin :refs/heads/stable",
		"core.git:delete-ref":         "git update-ref -d refs/heads/main",
		"core.git:reflog-expire":      "git reflog expire --expire=now --all\ngit reflog delete HEAD@{1}\ngit -c gc.reflogExpire=now gc",
		"core.git:prune-now":          "git gc --aggressive --prune=now\ngit prune",
		"core.git:rewrite-history":    "git filter-repo --force --path a",
		"allow": `
			git checkout docs
			git checkout feature/a
			git checkout -
			git checkout -B main origin/main
			git switch -cfix
			git branch -f release origin/release
			git branch -M main
			git rm README.md
			git worktree remove ../a
			git push origin main:main
			git push origin --delete feature
			git push --mirror --dry-run
			git reflog
			git gc
			git remote prune origin
			git apply -R fix.patch`,
	} {
		expect(t, g, "shell", want, lines)
	}
}

func TestTheSaferCommandFits(t *testing.T) {
	g := newGate(t, Options{Guard: true})
	for command, want := range map[string]string{
		"rm -rf build": "mv PATH", "rm -rf /": "ls PATH", "rm -rf .git": "git fsck", "find / | xargs rm": "-print",
		"rsync -a --delete a/ /etc": "--dry-run", "git checkout -f": "git stash", "terraform destroy": "plan -destroy",
	} {
		if v := check(t, g, "shell", command); !strings.Contains(v.Safer, want) {
			t.Errorf("%s: got %+v, want %s", command, v, want)
		}
	}
}

func TestAnExactRuleOutranksTheGuard(t *testing.T) {
	for _, allowlist := range []bool{true, false} {
		g := newGate(t, Options{Guard: true, Allowlist: allowlist, Deny: []string{"shell:git clean *"}, Allow: []string{
			"shell:rm -rf node_modules", "shell:rm -rf dist*", "shell:npm ci", "shell:psql", "shell:git clean -fd", "shell:sudo rm -r build",
			"shell:rm -r build", "shell:psql -c 'TRUNCATE jobs'",
		}})
		expect(t, g, "shell", "allow",
			"rm -rf node_modules\nrm  -rf \"node_modules\" && npm ci\ncd src && rm -rf node_modules\nsudo rm -r build\npsql -c \"TRUNCATE jobs\"")
		expect(t, g, "shell", "deny", `
			rm -rf node_modules src
			rm -rf node_modules; rm -rf src
			rm -rf dist
			cd ~ && rm -rf node_modules
			ssh host rm -rf node_modules
			psql <<< 'drop table a'
			git clean -fd`)
	}
}

func TestDCGIsNotShownAnException(t *testing.T) {
	g := newGate(t, Options{Guard: true, Allow: []string{"shell:rm -rf a"}})
	const line = "rm -rf a/..; rm  -rf a && ls"
	script, err := shell.Parse(line)
	if got := without(line, g.exceptions(script, g.places.project)); err != nil || got != "rm -rf a/..; true && ls" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDenyRulesWithoutTheAllowlist(t *testing.T) {
	g := newGate(t, Options{Deny: []string{"shell:npm publish *", "read:*.env", "read:docs/*", "edit:src/*", "mcp:db"}})
	write(t, g, map[string]string{"a.env": ""})
	expect(t, g, "shell", "deny", `
		sudo npm publish
		cat .env
		cat a.e*
		grep KEY src/../.env
		cd docs && head -n 1 a.md
		grep -r a docs
		f=.env; base64 "$f"
		wc -l < .env
		source .env
		cp .env /tmp/a
		git show HEAD:docs/a.md
		python -c 'print(open(".env").read())'`)
	expect(t, g, "shell", "gate:left-alone", "make > log\ncat /etc/hosts\nls .env docs\necho .env\ngrep .env README.md\ncp "+
		"example .env\nrm -rf a")
	expect(t, g, "edit", "deny", "src/a")
	expect(t, g, "edit", "gate:left-alone", "README.md\n/etc/hosts")
	expect(t, g, "mcp", "deny", "db")
	expect(t, g, "mcp", "gate:left-alone", "docs")
}

func TestHarmlessAdditionsNeedNoRule(t *testing.T) {
	g := newGate(t, Options{Allowlist: true, Allow: []string{"shell:npm test *", "shell:git diff *", "shell:cat /etc/os-release"}})
	expect(t, g, "shell", "allow", `
		npm test || true
		npm test || exit 1
		timeout -k 5 60 npm test
		time nice -n 5 npm test
		timeout 1 cat /etc/os-release
		git --no-pager diff --stat`)
	expect(t, g, "shell", "ask", `
		timeout 60 npm publish
		timeout $X npm test
		./timeout 60 npm test
		X=1 timeout 60 npm test
		true > f
		git --no-pager push
		git --no-pager -c a=b diff
		git --no-pager diff --output=f`)
	expect(t, newGate(t, Options{Allowlist: true}), "mcp", "ask", "docs-mcp-server")
}

func TestALockedSkillNeedsNoRule(t *testing.T) {
	g := newGate(t, Options{Allowlist: true, Deny: []string{"skill:no"}})
	for name, want := range map[string]Decision{"yes": Allow, "no": Deny} {
		if v := g.Check(t.Context(), Request{Action: "skill", Resources: []string{name}, Locked: true}); v.Decision != want {
			t.Errorf("%s: got %+v", name, v)
		}
	}
	expect(t, g, "skill", "ask", "yes")
}

func TestCopyingAFolderOverTheLockTampers(t *testing.T) {
	g := newGate(t, Options{})
	write(t, g, map[string]string{"other/opencode.lock.json": "", "other/.opencode/integrity.json": "", ".opencode/a": ""})
	project := g.options.Project
	protected := []string{filepath.Join(project, "opencode.lock.json"), filepath.Join(project, ".opencode", "integrity.json")}
	for command, want := range map[string]bool{
		"cp -r other/. .": true, "cp -a other/.opencode .": true, "cp -RT other .": true, "cp -r other/.o* ./": true,
		"cp -r -t . other/.opencode": true, "rsync -at other/ .": true, "rsync -a --delete src/ .": true, "mv other/.opencode .": true,
		"git clone a new && cp -r new/. .": true,
		"cp -r other .":                    false, "cp -r src/. .": false, "cp -r docs .opencode/": false, "cp -r . /tmp/copy": false,
	} {
		if (Tampering(command, project, protected) != "") != want {
			t.Errorf("%s: want %v", command, want)
		}
	}
}
