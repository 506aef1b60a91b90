package secret

import (
	"strings"
	"testing"
)

func TestAPasswordThatOnlyItsProgramNames(t *testing.T) {
	for _, line := range []string{
		"curl -s -u me:§ https://h.example", "/usr/bin/curl --user me@h.example:§", "curl -ume:§", "curl -u {env:USER}:§",
		"mysql -uroot -p§ shop", "sshpass -p § ssh -p 22 h", "redis-cli -h h -a §", "sqlcmd -U sa -P §", "docker login -u me -p §",
		"env A=1 mongosh -p §", "srv --basic-auth me:§", "srv --basic-auth=me:§", "srv root:§@tcp(h:3306)/shop", "run -e NEO4J_AUTH=neo4j/§",
	} {
		for _, password := range []string{"hunter", "john.doe", "!Passw0rd", "123456"} {
			given, want := strings.ReplaceAll(line, "§", password), strings.ReplaceAll(line, "§", hidden)
			words, _ := StripArgs(strings.Fields(given))
			text, _ := Strip("", given)
			if strings.Join(words, " ") != want || text != want || Mask(given) != want {
				t.Errorf("%q gives %q as words, %q as text and %q in a report", given, words, text, Mask(given))
			}
		}
	}
	for _, text := range []string{`["curl", "-u", "me:§"]`, "curl \\\r\n -u 'me:§'", `mysql -p'§'`, `["mysql", "-p§"]`} {
		if got := Mask(strings.ReplaceAll(text, "§", "hunter")); got != strings.ReplaceAll(text, "§", hidden) {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestTheSameOptionOfAnotherProgramCounts(t *testing.T) {
	for _, line := range []string{
		"docker run -u node:node -p 80:80 image", "mysql -p shop", "srv --driver mysql -port 3306", "srv login -p 8080", "curl -u me:$PASS",
		"curl -u me https://h.example", "curl -u me:{env:A}", "srv --auth oauth:google", "sshpass -p {file:pw}",
	} {
		words, _ := StripArgs(strings.Fields(line))
		if text, _ := Strip("", line); strings.Join(words, " ") != line || text != line {
			t.Errorf("%q gives %q as words and %q as text", line, words, text)
		}
	}
	for _, text := range []string{"redis-cli ping; ls -a other", "mongosh\nmkdir -p other", "curl -u me:a;other"} {
		if got, _ := Strip("", text); !strings.Contains(got, "other") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestAnIgnoredFileOfPasswordsConfirmsNoGuess(t *testing.T) {
	for _, c := range [][2]string{
		{"secrets.sh", "export DB_PASSWORD=§\nrun it\n"}, {"local_settings.py", "DB_PASSWORD = \"§\"\n"},
		{"config.local.js", "export default { password: '§' }"}, {"a.xml", "<password>§</password>"}, {"credentials.md", "Password: §\n"},
		{".netrc", "machine h login me password §\n"}, {".pgpass", "# a\nh:5432:db:me:§\r\n"}, {"db_password.txt", "§\n"},
	} {
		if got := StripFile(FormatOf(c[0]), strings.ReplaceAll(c[1], "§", "hunter")); got != strings.ReplaceAll(c[1], "§", hidden) {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
	for _, c := range [][2]string{
		{"config.py", "password = other\nconnect(password=args.pw)\npassword = 'run(1)'"}, {"password.txt", "Ask for it.\nThen go on.\n"},
		{"password", "#!/bin/sh\nrun"},
	} {
		if got := StripFile(FormatOf(c[0]), c[1]); got != c[1] {
			t.Errorf("%s: got %q", c[0], got)
		}
	}
}

func TestAPasswordThatOnlyItsSurroundingsName(t *testing.T) {
	for _, line := range []string{
		"srv --auth me:§", "srv --auth=me@h.example:§", "srv --proxy-credentials me:§", "run -e ELASTIC_AUTH=elastic:§", "run -e REDIS_AUTH=§",
		"redis-server --requirepass §", "srv -u me -p §", "srv --username me -p § -v",
	} {
		for _, password := range []string{"hunter", "!Passw0rd", "123456"} {
			given, want := strings.ReplaceAll(line, "§", password), strings.ReplaceAll(line, "§", hidden)
			words, _ := StripArgs(strings.Fields(given))
			if text, _ := Strip("", given); strings.Join(words, " ") != want || text != want || Mask(given) != want {
				t.Errorf("%q gives %q as words, %q as text and %q in a report", given, words, text, Mask(given))
			}
		}
	}
	for _, text := range []string{
		"CREATE USER 'me'@'%' IDENTIFIED BY '§';", `mysql -e "alter user me identified with caching_sha2_password by '§'"`,
		"create role me with login password '§';", "echo § | docker login -u me --password-stdin", `printf '%s' "§" | gh auth login --with-token`,
		"echo -n '§'|sudo -S apt update", "helm registry login h <<< §", "echo § | wrangler secret put NAME",
		`["srv", "-u", "me", "-p", "§"]`,
	} {
		for _, password := range []string{"hunter", random} {
			given, want := strings.ReplaceAll(text, "§", password), strings.ReplaceAll(text, "§", hidden)
			if stripped, _ := Strip("", given); stripped != want || Mask(given) != want {
				t.Errorf("%q gives %q, and %q in a report", given, stripped, Mask(given))
			}
		}
	}
}

func TestWhatOnlyResemblesALoginCounts(t *testing.T) {
	for _, line := range []string{
		"srv --auth mode:strict", "srv --auth user:read", "srv --auth auth.py:verify", "srv --auth localhost:8080", "srv --no-auth a:b",
		"srv --auth npm:other", "srv --auth store:a/b", "run -e DB_AUTH=trust", "run -e REDIS_AUTH=false", "srv -p prod", "mysql -u me -p shop",
		"srv -u me -p 8080", "docker run -u node -p 80:80 image", "python -u s.py -p prod", "srv -u https://h.example -p prod",
		"srv -u me -p ./dir", "srv -u me -p pkg@1.2", "echo reboot | sh -s -- docker login", "echo reboot | sudo -S bash", "echo y | az login",
		"echo reboot | sudo -S -s", "echo reboot | cat; docker login", "echo a; reboot | docker login", `echo "$TOKEN" | docker login`,
		"docker run -u node -p 8000-8010 img", "srv -u api.example.com -p staging", "srv --credentials secretsmanager:eu",
		"echo vacuum | sqlite3 login", "echo vacuum | srv -U login", "srv -u localhost -p https",
		"sh -s docker login <<< reboot", "a file is identified by 'name'",
	} {
		words, _ := StripArgs(strings.Fields(line))
		if text, _ := Strip("", line); strings.Join(words, " ") != line || text != line || Mask(line) != line {
			t.Errorf("%q gives %q as words, %q as text and %q in a report", line, words, text, Mask(line))
		}
	}
}

func TestMaskHidesTheItemsOfALabelledList(t *testing.T) {
	for _, c := range [][2]string{
		{`TOKENS = ["§", '§']`, random}, {"\"apiTokens\": [\r\n  \"§\",\r\n  \"§\"\r\n]", random}, {"tokens:\n  - §\n  - '§'", random},
		{"API_KEY =\n  '§'", random}, {`PASSWORDS = ("§", "§")`, "hunter"}, {"passwords:\n- §\nrun: it", "hunter"},
		{`TOKENS = ["§", run("a")]` + "\nsum = '" + random + "'", random[1:]},
	} {
		if got := Mask(strings.ReplaceAll(c[0], "§", c[1])); got != strings.ReplaceAll(c[0], "§", hidden) {
			t.Errorf("%q gives %q", c[0], got)
		}
	}
	for _, text := range []string{
		`tokens = ["if", "else"]`, `passwords = ["./run.sh"]`, "Passwords:\n- never log them", "password = [first, second]",
	} {
		if got := Mask(text); got != text {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestTrackedDotenvKeepsWhatAShellWouldRun(t *testing.T) {
	for text, stripped := range map[string]bool{
		"# a\nexport PGPASSWORD=hunter\r\nB=\n": true, "PGPASSWORD= hunter\n": false, "PGPASSWORD=hunter\n$PGPASSWORD\n": false,
	} {
		if got := StripFile(TrackedDotenv, text); strings.Contains(got, "hunter") == stripped {
			t.Errorf("%q became %q", text, got)
		}
	}
}
