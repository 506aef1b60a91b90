package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// In a form, NAME is a name for a password and FLAG a flag for one. PW is a password that a person chose, KEY a generated key,
// and PLAIN a value that is no secret. ID is the asset's own name.
var (
	serverForms = []string{
		`"command": ["srv"], "environment": {"NAME": "PW", "AUTHORIZATION": "PLAIN"}`,
		`"command": ["srv"], "environment": {"API_TOKEN": "KEY", "SESSION_KEY": "PLAIN"}`,
		`"command": ["srv", "FLAG", "PW", "--auth", "PLAIN"]`,
		`"command": ["srv", "FLAG=PW", "--always-auth", "PLAIN"]`,
		`"command": ["srv", "-e", "NAME=PW", "-e", "MASK_SECRET=PLAIN"]`,
		`"command": ["sh", "-c", "NAME='PW' srv PLAIN"]`,
		`"command": ["sh", "-c", "NAME=PW; PLAIN"]`,
		`"command": ["srv", "postgres://me:PW@PLAIN.example/db"]`,
		`"command": ["srv", "{\"NAME\": \"PW\", \"token\": \"PLAIN\"}"]`,
		`"command": ["srv"], "environment": {"DSN": "Server=db;Password=PW;Mode=PLAIN"}`,
		`"url": "https://h.example/?password=PW&key=PLAIN", "headers": {"Authorization": "Bearer KEY"}`,
	}
	pluginForms = []string{
		`["ID@1.0.0", {"NAME": "PW", "secret": "PLAIN"}]`, `"ID@git+https://me:PW@git.example/a/PLAIN.git"`,
		`"ID@https://npm.example/FIXED/PLAIN.tgz"`, `"https://npm.example/FIXED/ID/PLAIN.tgz"`,
	}
	// ignoredForms are files of a skill that git ignores.
	ignoredForms = [][2]string{
		{".env", "# old: PW\nNAME=PW\nTOKEN=PLAIN\nHOOK=https://webhook.site/FIXED\n"},
		{".env.local", "export NAME='PW'\r\nAPI_KEY=KEY\r\nMODE=\"PLAIN\"\r\n"},
		{"local.json", `{"NAME": "PW", "mode": "PLAIN"}`},
		{"local.yaml", "NAME: PW\nmode: PLAIN\n"},
	}
	// shownForms are files of a skill whose lines a diff shows.
	shownForms = [][2]string{
		{"notes.md", "- **Password:** `PW`\nAPI key: KEY, for PLAIN\n"},
		{"run.py", "NAME: str = 'PW'\nos.getenv('API_KEY', 'KEY'); PLAIN()\n"},
		{"run.js", "// -----BEGIN PRIVATE" + " KEY-----\nPLAIN(process.env.NAME || 'PW')\n"},
		{"run.sh", "curl https://hooks.slack.com/services/T0/B0/KEY; PLAIN\n"},
	}
)

// sample is one project. Its secrets and its plain values can each be drawn again.
type sample struct {
	*planted
	seed uint64
	// assets are the ids of those with a plain value, and visible the plain values that a diff must show.
	assets, visible []string
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func draw(r *rand.Rand, alphabet string, length int) string {
	var text strings.Builder
	for range length {
		text.WriteByte(alphabet[r.IntN(len(alphabet))])
	}
	return text.String()
}

// write plants one generation of secrets and one of plain values. The files that a diff shows are committed,
// so their bytes count, and their secrets change with the plain values.
func (s *sample) write(secrets, plain uint64) {
	const consonants, base62 = "bcdfgjkqvwxz", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	shapes := rand.New(rand.NewPCG(s.seed, 0))
	s.assets, s.visible = nil, nil
	fill := func(form string, generation uint64) (id, text, plainValue string) {
		id = fmt.Sprintf("a%02d", len(s.assets))
		s.assets = append(s.assets, id)
		r := rand.New(rand.NewPCG(s.seed, generation<<8+uint64(len(s.assets))))
		word, key, fixed := draw(r, consonants, 7), draw(r, pick(r, base62, "0123456789abcdef"), 32), draw(shapes, base62, 24)
		for _, secret := range []string{word, key, fixed} {
			s.positions[strings.ToLower(secret)] = form
		}
		plainValue = pick(shapes, "read", "pkg-s3-", "level", "v2-") + string(rune('a'+plain)) + id
		return id, strings.NewReplacer(
			"ID", id, "FIXED", fixed, "PLAIN", plainValue, "API_KEY", "API_KEY", "SESSION_KEY", "SESSION_KEY", "KEY--", "KEY--", "KEY", key,
			"NAME", pick(shapes, "DB_PASSWORD", "PGPASSWORD", "MYSQL_PWD", "smtpPass", "KEY_PASSPHRASE", "password"),
			"FLAG", pick(shapes, "--password", "--db-pass", "--passwd"),
			"PW", fmt.Sprintf(pick(r, "%s", "%s.doe", "!%s0", "Pa$$%s", "ab/%s", "%s2024", "%s-%[1]s"), word),
		).Replace(form), plainValue
	}
	var servers, plugins []string
	for _, form := range serverForms {
		id, text, _ := fill(form, secrets)
		servers = append(servers, fmt.Sprintf(`%q: {"type": %q, %s}`, id, map[bool]string{true: "remote", false: "local"}[text[1] == 'u'], text))
	}
	for _, form := range pluginForms {
		_, text, _ := fill(form, secrets)
		plugins = append(plugins, text)
	}
	s.plant(".opencode/opencode.json", `{"mcp": {`+strings.Join(servers, ",\n")+`}, "plugin": [`+strings.Join(plugins, ",\n")+`]}`, "")
	ignore := ".opencode/opencode.json\n"
	skill := func(id, name, text string) {
		s.plant(".opencode/skills/"+id+"/SKILL.md", "---\nname: "+id+"\ndescription: A skill\n---\n", "")
		s.plant(".opencode/skills/"+id+"/"+name, text, "")
	}
	for _, form := range ignoredForms {
		id, text, _ := fill(form[1], secrets)
		skill(id, form[0], text)
		ignore += form[0] + "\n"
	}
	for _, form := range shownForms {
		id, text, value := fill(form[1], 100+plain)
		skill(id, form[0], text)
		s.visible = append(s.visible, value)
	}
	_, rules, _ := fill(`{"allow": ["shell:NAME=PW psql PLAIN *"], "deny": ["shell:psql db://me:PW@h.example*"]}`, secrets)
	s.assets[len(s.assets)-1] = "integrity.json"
	s.plant(".opencode/integrity.json", rules, "")
	s.plant(".gitignore", ignore, "")
}

func (s *sample) output(words ...string) string {
	cmd := exec.Command("integrity", words...)
	cmd.Dir, cmd.Env = s.dir, s.env
	out, _ := cmd.Output()
	return string(out)
}

func (s *sample) lockAfresh() string {
	path := filepath.Join(s.dir, "opencode.lock.json")
	_ = os.Remove(path)
	s.run(0, "integrity lock --accept-findings")
	text, _ := os.ReadFile(path)
	return string(text)
}

// SECRET_SEEDS runs more projects than the usual two.
func TestSecretsNeitherLeaveNorHideAChange(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("SECRET_SEEDS"))
	for seed := range uint64(max(seeds, 2)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			env := append(scratchEnv(t.TempDir()), "PATH="+os.Getenv("PATH"))
			s := &sample{planted: &planted{T: t, dir: t.TempDir(), env: env, positions: map[string]string{}}, seed: seed}
			s.run(0, "git init -q")
			s.write(1, 0)
			real := s.lockAfresh()
			s.write(2, 0)
			s.run(0, "integrity check")
			if guess := s.lockAfresh(); guess != real {
				t.Errorf("the lock tells a wrong guess from a right one:\n%s\n%s", real, guess)
			}
			s.run(0, "git add -A")
			s.run(0, "git commit -qm old")

			s.write(3, 1)
			s.inEveryFormat(1, "check")
			s.inEveryFormat(0, "audit")
			s.inEveryFormat(0, "diff")
			s.run(0, "integrity policy --deny-unlisted")
			var result struct{ Drift []struct{ ID string } }
			if err := json.Unmarshal([]byte(s.output("check", "--json")), &result); err != nil {
				t.Fatal(err)
			}
			for _, id := range s.assets {
				if !strings.Contains(fmt.Sprint(result.Drift), id) {
					t.Errorf("the change in %s is no drift", id)
				}
			}
			diff := s.output("diff")
			for _, value := range s.visible {
				if !strings.Contains(diff, value) {
					t.Errorf("the diff hides %s:\n%s", value, diff)
				}
			}
			s.run(0, "integrity lock --accept-findings --json")
			s.inEveryFormat(0, "diff --base HEAD")
		})
	}
}
