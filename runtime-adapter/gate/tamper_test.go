package gate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTampering(t *testing.T) {
	project := newProject(t)
	protected := []string{filepath.Join(project, "opencode.lock.json"), filepath.Join(project, "docs", "a.md")}
	if err := os.WriteFile(protected[0], nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for want, lines := range map[bool]string{
		true: `integrity lock
			./bin/integrity -C . --format json lock plugin:a
			npx -y opencode-integrity@1 lock
			npx --yes opencode-integrity-lock@latest lock
			pnpm dlx opencode-integrity-lock adapter uninstall
			bunx opencode-integrity-lock lock
			node node_modules/opencode-integrity-lock/bin/integrity.js lock
			opencode run --command integrity lock
			npx opencode-ai run --command=integrity lock
			go run ./cmd/integrity lock
			"$INTEGRITY_BIN" lock
			sh -c 'sudo integrity adapter uninstall'
			integrity exec --trust-lock -- true
			integrity audit --output opencode.lock.json
			echo {} > opencode.lock.json
			f=opencode.lock.json; echo {} > $f
			cd docs && echo >> a.md
			rm *.json
			rm -r docs
			mv docs old
			mv opencode.lock.json old
			cp /tmp/opencode.lock.json .
			cp a docs/code/../opencode.lock.json
			ln opencode.lock.json other
			sed -i s/a/b/ opencode.lock.json
			jq . a | tee opencode.lock.json
			dd of=opencode.lock.json
			git checkout main -- opencode.lock.json
			git checkout opencode.lock.json
			npm uninstall opencode-integrity-lock
			sudo npm -g rm left-pad opencode-integrity-lock@1
			yarn global remove opencode-integrity-lock
			corepack pnpm --filter app remove opencode-integrity-lock
			prettier --write opencode.lock.json
			prettier --check -w opencode.lock.json
			pnpm eslint --fix opencode.lock.json
			eslint --output-file opencode.lock.json src
			deno fmt opencode.lock.json
			mv -S --check a opencode.lock.json
			find . -name '*.json' -delete
			echo opencode.lock.json | xargs rm
			python -c 'open("opencode.lock.json", "w")'`,
		false: `integrity check --lockfile opencode.lock.json
			integrity lock --help
			integrity diff
			npx opencode-integrity-lock check
			npm view opencode-integrity-lock version
			node build.js lock
			opencode run --command review lock
			echo integrity lock
			git commit -m 'integrity lock' opencode.lock.json
			git diff opencode.lock.json
			timeout 5 cat opencode.lock.json > copy
			jq . < opencode.lock.json
			cp opencode.lock.json /tmp/
			mv README.md docs
			rm README.md
			npm test .
			rsync -a --delay-updates src/ .
			npm uninstall left-pad
			npm ls opencode-integrity-lock
			echo npm uninstall opencode-integrity-lock
			prettier --check opencode.lock.json
			npx prettier@3 -l *.json
			pnpm exec eslint opencode.lock.json
			yarn biome check opencode.lock.json
			deno fmt --check opencode.lock.json
			base64 opencode.lock.json
			find . -name '*.o' -delete
			python -c 'print(open("opencode.lock.json").read())'`,
	} {
		for command := range strings.SplitSeq(lines, "\n") {
			if (Tampering(command, project, protected) != "") != want {
				t.Errorf("%s: want %v", strings.TrimSpace(command), want)
			}
		}
	}
	for name, want := range map[string]bool{"src/../opencode.lock.json": true, "docs/code/../docs/a.md": true, "docs/b.md": false} {
		if Protects(name, project, protected) != want {
			t.Errorf("editing %s: want %v", name, want)
		}
	}
}
