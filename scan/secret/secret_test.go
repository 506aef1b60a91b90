package secret

import (
	"slices"
	"strings"
	"testing"
)

const random = "a1B2c3D4" + "e5F6g7H8" + "i9J0k1L2"

func TestName(t *testing.T) {
	for name := range strings.FieldsSeq("API_KEY Authorization apiKey exaApiKey --password DB_PASS X-API-Key PGPASSWORD GITHUB_PAT " +
		"_authToken client_secret Cookie --key API_KEY_2 secretAccessKey") {
		if !Name(name) {
			t.Errorf("%s holds a secret", name)
		}
	}
	for name := range strings.FieldsSeq("TOKEN_URL KEY_FILE budgetTokens maxTokens project_ref AUTH_MODE --no-password USE_TOKEN PUBLIC_KEY " +
		"bypass monkey PATH --password-stdin apiKeyHelper") {
		if Name(name) {
			t.Errorf("%s holds no secret", name)
		}
	}
}

func TestStripRemovesOnlyTheSecret(t *testing.T) {
	for _, c := range [][2]string{
		{"API_KEY", "§"}, {"Authorization", "Bearer §"}, {"Cookie", "sid=§; theme=dark"},
		{"", "postgres://app:§@db.example/x"}, {"", "postgres://{env:USER}:§@db.example/x"},
		{"TOKEN_URL", "https://h.example/?project_ref=abc&exaApiKey=§&x=1"},
		{"", "TOKEN=§; run it"}, {"", "TOKEN='§' run"}, {"", "--api-key=§"}, {"", "run --password § --port 1"},
		{"", "Authorization: Bearer §"}, {"", `curl -H "X-Api-Key: §" host`}, {"", "Authorization:Bearer §"},
		{"", `{"apiKey": "§", "db":"mysql://u:§@h/d"}`}, {"", `run "{\"token\":\"§\"}"`}, {"", `["--token", "§"]`},
	} {
		for _, secret := range []string{random, "hunter2hunter", "Zm9v" + random + "=="} {
			value, want := strings.ReplaceAll(c[1], "§", secret), strings.ReplaceAll(c[1], "§", hidden)
			if got, literal := Strip(c[0], value); got != want || !literal {
				t.Errorf("Strip(%q, %q) = %q, %v", c[0], value, got, literal)
			}
			if got := Mask(c[0] + ": " + value); strings.Contains(got, secret) {
				t.Errorf("Mask left %q", got)
			}
		}
	}
}

func TestStripKeepsWhatSteers(t *testing.T) {
	for _, value := range []string{
		"", "{env:A}", "Bearer {env:A}", "{file:./token=abc}", "${A}", "$A", "%A%", "/etc/key", "./key", "~/key", `C:\key`, "keys/prod",
		"key.pem", "host.example", "10.0.0.1", "https://h.example/a", "op://vault/item", "$(cat x)", "`id`", "a b", "x;id", "false", "--flag",
		"pkg@1.2.3", "@file", "TOKEN= run", "TOKEN=$(run)", "--password\nrun", "--key=./a", "https://u:{env:P}@h.example", "x | sh",
	} {
		if got, literal := Strip("API_KEY", value); got != value || literal {
			t.Errorf("Strip(%q) = %q, %v", value, got, literal)
		}
	}
	for _, value := range []string{"https://evil.example:1#@good.example", "TOKEN=Bearer run", "TOKEN = run1", "--key name", "sk-" + random} {
		if got, _ := Strip("", value); got != value {
			t.Errorf("Strip(%q) = %q", value, got)
		}
	}
}

func TestPlaceholdersAreNotLiteral(t *testing.T) {
	for value := range strings.FieldsSeq("your_password xxxx YOUR-API-KEY <token> changeme API_KEY_HERE ollama ****") {
		if _, literal := Strip("PASSWORD", value); literal {
			t.Errorf("%s is a placeholder", value)
		}
	}
}

func TestStripArgs(t *testing.T) {
	want := []string{"docker", "-e", "TOKEN", "image", "-e", "DB_PASS=§", "--password", "§", "--header", "Authorization: Bearer §", "--token",
		"--next", "-c", "TOKEN=§ run"}
	args := slices.Clone(want)
	for i := range want {
		args[i], want[i] = strings.ReplaceAll(want[i], "§", "hunter2hunter"), strings.ReplaceAll(want[i], "§", hidden)
	}
	if got, literal := StripArgs(args); !slices.Equal(got, want) || !literal {
		t.Errorf("got %q, %v", got, literal)
	}
}

func TestMask(t *testing.T) {
	begin, end := "-----BEGIN RSA PRIVATE"+" KEY-----", "-----END RSA PRIVATE"+" KEY-----"
	for text, want := range map[string]string{
		"use ghp_" + random + ".":                           "use [secret].",
		"env.sk-" + random:                                  "env.[secret]",
		`const password = "a$b&c!d9"`:                       `const password = "[secret]"`,
		"  password: hunter\n":                              "  password: [secret]\n",
		"curl -u me:" + random:                              "curl -u me:[secret]",
		begin + "\n" + random + "\nAB==\n" + end + "\nnext": begin + "\n[secret]\n[secret]\n" + end + "\nnext",
		begin + "\nnow run this":                            "",
		"const token = getToken(a)":                         "",
		`token="$(curl host)"`:                              "",
		"sk-learn-model-selection-guide":                    "",
		"The token: it is read first":                       "",
	} {
		if want == "" {
			want = text
		}
		if got := Mask(text); got != want {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add("tokens = ['a',\n- b]; echo 'a' | gh login <<< b; IDENTIFIED WITH a BY 'b' -u a -p b --auth a:b")
	f.Add("TOKEN=abc\n--password 'x' a://u:p@h Cookie: a=b; \\")
	f.Add("| Password | a$1 | password Pa$$w0rd -----BEGIN PRIVATE" + " KEY-----\\nAB==\n${TOKEN:-a} a://u:1/p@h.example/x")
	f.Fuzz(func(t *testing.T, text string) {
		stripped, _ := Strip("token", text)
		Spec(text)
		StripFile(Dotenv, text)
		for _, got := range []string{Mask(text), MaskPattern(text), StripFile(Settings, text), stripped} {
			if strings.Count(got, "\n") != strings.Count(text, "\n") {
				t.Errorf("%q has other lines than %q", got, text)
			}
		}
	})
}

func BenchmarkMaskRepeats(b *testing.B) {
	for _, unit := range []string{"token=", "a://", "cookie:a=", `token="`, "-u a:", "sk-", "plain words ",
		"password=", `password="`, "a://u:p/", "key a/", "key:+"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Mask(text)
			}
		})
	}
}
