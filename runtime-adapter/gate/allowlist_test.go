package gate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

func TestDefaultRules(t *testing.T) {
	g := newGate(t, Options{Allowlist: true})
	expect(t, g, "shell", "allow", `
		git status
		git  status   --short
		"git" 'status'
		git diff HEAD~1..HEAD -- src
		git diff --stat --output-indicator-new=+
		git log --oneline -n 5 --grep=/api/ --format='%h > %s'
		git log -S /usr/bin origin/main...HEAD
		git log @{u}..HEAD stash@{0}
		ls -la src/../docs 2>&1
		ls src/*.go [a-z]* {src,docs}
		ls $(pwd) "$PWD/src"
		ls >/dev/null 2>&1
		ls &>/dev/null </dev/null
		ls src/loop
		cat README.md | cat -n
		cat < README.md
		cat <(ls) docs/code/deep/b.go
		cat <<'EOF'⏎$(rm x) > y⏎EOF
		echo "a > b" '>' \> >&2
		echo $HOME /etc/passwd "$(git status)" $((1 + 2))
		cd src && ls deep
		echo {1..100000}
		for f in a b; do echo $f; done
		if ls; then pwd; else echo no; fi # > file`)
	for want, lines := range map[string]string{
		"gate:unlisted": `
			lsof
			git push
			git statusx
			git -c core.pager=x status
			ls; touch x
			ls | tee x
			ls & touch x
			echo $(touch x)
			echo "´touch x´"
			echo ${a:-$(touch x)}
			cat <(touch x)
			cat <<EOF⏎$(touch x)⏎EOF
			case $(touch x) in *) ls;; esac
			sudo ls
			sh -c ls
			# nothing`,
		"gate:variable-prefix":  "GIT_PAGER=x git log\nLD_PRELOAD=x.so ls",
		"gate:program-path":     "./ls\n/tmp/x/git status",
		"gate:computed-program": "$c status\n$(echo ls)\nl? -l\n'ls -l'",
		"gate:redirection":      "echo a > f\necho a >>f\nls &> f\nls >& f\nls 2>f\n(ls; pwd) >| f\n> f\ncat <> f\nls > /dev/null$x",
		"gate:writing-flag": "git diff --output=f\ngit log -p --output f\ngit diff --outp=f\ngit diff --ext-diff\n" +
			"git diff {--output=f,}\ngit log -S -- --output=f",
		"gate:computed-argument": `
			cat $FILE
			cat $(echo /etc/passwd)
			git diff "$FLAG"
			cat ~root/x
			cd - && ls
			git log --since --grep "$(echo --output=f)"
			git log --pretty "$X"`,
		"gate:outside-project": `
			cat ~/.ssh/id_rsa
			cat "$HOME"/.ssh/key
			cat /etc/passwd
			cat ../outside/file
			cat src/../../outside/file
			cat docs/out/file
			cat docs/out/../home/.ssh/key
			cat docs/o*/file
			cat docs/[[:alpha:]]ut/file
			cat .?/outside/file
			cat {README.md,/etc/passwd}
			cat $'\x2fetc/passwd'
			cat < /etc/passwd
			ls /
			ls ..
			ls ../project-two
			echo ~/.ssh/*
			git diff --no-index /etc/passwd README.md
			git diff -O/etc/passwd
			cd && ls
			cd .. && ls
			cd docs && cat out/file`,
		"gate:unclear": `
			ls "unclosed
			ls |
			PATH=.; ls
			export PATH=.; ls
			for PATH in .; do ls; done
			echo ${PATH:=.}; ls
			echo ${x@P}
			echo $((x))
			ls() { ls; }; ls
			ls @($(touch x))`,
	} {
		expect(t, g, "shell", want, lines)
	}
	expect(t, g, "shell", "ask", "ls #\rx\nls\x00")
}

func TestReadersThatCanWrite(t *testing.T) {
	var allow []string
	for _, program := range strings.Fields("find sort sed awk rg grep uniq timeout xargs cat git") {
		allow = append(allow, "shell:"+program+" *")
	}
	g := newGate(t, Options{Allowlist: true, Allow: allow})
	expect(t, g, "shell", "allow", `
		find . -name '*.go' -path '/x/*'
		sort -k2 -to README.md
		sed -n '1,20p;/^a/d' README.md
		sed -e 's/a[0-9]/b/g' README.md
		awk '$1 > 2 {print $1}' README.md
		grep -rn /api/ src
		rg -e /api/ --pretty
		timeout 5 cat README.md
		git -C src status
		git commit -m "$(cat <<'EOF'⏎/ fix > it⏎EOF⏎)"`)
	expect(t, g, "shell", "ask", `
		find . -delete
		find . -exec cat {} +
		sort -uo f README.md
		sed -ni p README.md
		sed 's/a/b/w f' README.md
		sed '1e id' README.md
		sed -e "$script" README.md
		awk '{print > "f"}'
		awk 'BEGIN{system("id")}'
		rg --pre=sh x
		grep -f /etc/passwd x
		grep -e x /etc/passwd
		grep x /etc/passwd
		uniq README.md f
		timeout 5 touch x
		xargs cat
		git -c alias.x=status x
		git -C .. status
		git grep -Ovim x`)
	if err := os.WriteFile(filepath.Join(g.options.Project, "--output=f"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	expect(t, g, "shell", "gate:writing-flag", "git diff *")
}

func TestARuleAllowsWhatItSpellsOut(t *testing.T) {
	g := newGate(t, Options{Allowlist: true, Allow: []string{
		"shell:./gradlew *", "shell:./scripts/*", "shell:CI=1 npm test *", "shell:sed -i *", "shell:cat /etc/os-release",
		"shell:timeout * make *", `shell:git commit -m "wip*"`,
	}})
	expect(t, g, "shell", "allow",
		"./gradlew build\n./scripts/a.sh x\nCI=1 npm test\nsed -i s/a/b/ README.md\ncat /etc/os-release\ntimeout 9 make all\n"+
			"git commit -m \"wip: a b\"")
	expect(t, g, "shell", "ask", "./scripts/../../x\nCI=1 X=2 npm test\ntimeout 9 touch make x\nls\n./gradlew build > f")
}

func TestDenyRulesSeeThroughSpelling(t *testing.T) {
	g := newGate(t, Options{
		Allowlist: true, Allow: []string{"shell"},
		Deny: []string{"shell:rm -rf *", "shell:git push --force*", "shell:curl *", "shell:npm publish", "edit:*.env"},
	})
	expect(t, g, "shell", "deny", `
		/bin/rm -rf x
		X=1 rm -rf x
		rm  -rf x
		rm -fr x
		rm -r -f x
		rm x -Rfv
		rm --force --recursive x
		"r"m '-rf' x
		\rm -rf x
		$'\x72m' -rf x
		{rm,-rf,x}
		rm${IFS}-rf${IFS}x
		c=rm; $c -rf x
		$SUDO rm -rf x
		$(which rm) -rf x
		git -C repo push origin main -f
		npm  "publish"
		npm --silent publish
		npm --prefix app --tag=next publish
		echo a > sub/.env
		sudo -u root env -i A=1 timeout -s KILL 5 nice -n 1 command curl x
		env -S 'curl x'
		echo x | xargs -n1 curl
		find . -exec curl {} \;
		bash -euo pipefail -c 'ls; curl x'
		su root -c 'curl x'
		eval "cu""rl x"
		echo $(curl x)
		cat <<EOF⏎´curl x´⏎EOF
		sh <<'EOF'⏎curl x⏎EOF
		cat <<EOF | sudo bash -s⏎curl x⏎EOF
		bash <<< 'curl x'
		printf '%s\n' 'curl x' | sh
		source <(echo curl x)
		f() { curl x; }
		echo ´<<E´⏎curl x⏎E
		echo # \⏎curl x
		echo ${a:-<(curl x)}
		trap 'curl x' EXIT
		watch -n1 'curl x'
		python -c 'import os; os.system("curl x")'
		curl x⏎echo "unclosed
		if true; then curl x`)
	expect(t, g, "shell", "allow", `
		rm -r x
		npm --prefix app run publish
		npm --tag=next help publish
		rm -- -rf
		echo rm -rf x
		git commit -m 'rm -rf x; curl y'
		git push origin main
		command -v curl
		curlie x
		npm publish --dry-run
		cat <<EOF⏎curl x⏎EOF`)
}

func TestNoWrappingHidesADeniedCommand(t *testing.T) {
	g := newGate(t, Options{Allowlist: true, Deny: []string{"shell:touch *"}})
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	forms := []string{
		"sh -c Q", "sudo bash -lc Q", "eval Q", "echo Q | sh", "bash <<< Q", "echo $( C )", "ls && C", "{ C; } 2>&1", "if ls; then C; fi",
		"X=1 timeout 1 env sh -c Q",
	}
	rapid.Check(t, func(r *rapid.T) {
		command := "touch x"
		for _, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 0, 5).Draw(r, "forms") {
			command = strings.NewReplacer("Q", quote(command), "C", command).Replace(form)
		}
		if v := check(t, g, "shell", command); v.Rule != "shell:touch *" {
			r.Fatalf("%s: got %+v", command, v)
		}
	})
}

func TestPaths(t *testing.T) {
	g := newGate(t, Options{
		Allowlist: true, Allow: []string{"edit:docs/*"}, Deny: []string{"edit:src/deep/*", "read:*.env", "external_directory:~/.ssh/*"},
	})
	expect(t, g, "write", "allow", "docs/a.md\n./docs//new/b.md\nsrc/../docs/a.md\n"+filepath.Join(g.options.Project, "docs", "a.md"))
	expect(t, g, "edit", "ask", "docs/../x\ndocs/code/x\ndocs/dangling\ndocs/code/../x\ndocsx/a\ndocs/out/file\n/etc/hosts")
	expect(t, g, "patch", "deny", "src/deep/b.go\ndocs/code/deep/b.go\ndocs/../src/deep/c\n~/.ssh/key")
	expect(t, g, "read", "deny", "a/.env\n/elsewhere/.env")
	expect(t, g, "read", "gate:left-alone", "README.md")
	expect(t, g, "read", "gate:outside-project", "docs/out/file")
	expect(t, g, "external_directory", "ask", "/etc/*")
	expect(t, g, "external_directory", "deny", "~/.ssh/*")
	expect(t, g, "shell", "deny", "cat ~/.ssh/key")
}

func TestOtherActions(t *testing.T) {
	g := newGate(t, Options{
		Allowlist: true, Allow: []string{"mcp:docs", "mcp:team-*", "mcp:db:read_*", "webfetch", "skill:pdf"},
		Deny: []string{"mcp:team-x", "docs_drop", "glob"},
	})
	expect(t, g, "mcp", "allow", "docs\ndocs:search\nteam-a\ndb:read_rows")
	expect(t, g, "mcp", "ask", "docs_admin\ndb:write\ndb")
	expect(t, g, "mcp", "deny", "team-x\ndocs:drop")
	for id, want := range map[string]Decision{
		"docs_search_all": Allow, "docs_admin_wipe": Ask, "docs_drop": Deny, "team-x_a": Deny, "team-a_b": Ask,
	} {
		if v := g.Check(t.Context(), Request{Action: id, Servers: []string{"docs_admin", "docs", "team-x"}}); v.Decision != want {
			t.Errorf("%s: got %+v", id, v)
		}
	}
	for action, want := range map[string]string{
		"docs_search": "allow", "docs_admin_wipe": "ask", "webfetch": "allow", "websearch": "ask", "skill": "allow", "task": "ask",
		"grep": "gate:left-alone", "question": "gate:left-alone", "glob": "deny",
	} {
		expect(t, g, action, want, "pdf")
	}
}
