package mcp

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"integrity/hash"
	"integrity/lockfile"
)

func listingOf(raw ...string) Listing {
	listing := Listing{Host: v2}
	for _, tool := range raw {
		listing.Tools = append(listing.Tools, json.RawMessage(tool))
	}
	return listing
}

func store(t *testing.T, p Placeholders, listings ...Listing) *lockfile.Capture {
	t.Helper()
	capture, warnings, err := p.Store(listings...)
	if err != nil || len(warnings) > 0 {
		t.Fatal(warnings, err)
	}
	return capture
}

func TestStoreGivesTheWireAndAPluginOneDigest(t *testing.T) {
	wire := store(t, Placeholders{}, listingOf(`{"name":"x","name":"a","title":"A","Description":"decoy",
		"inputSchema":{"type":"object","max":1e999,"min":1.50,"big":12345678901234567890,"odd":"\ud800"}}`)).Tools[0]
	seen := listingOf(`{"name":"a","description":"","outputSchema":{},
		"inputSchema":{"big":12345678901234567000,"max":null,"min":1.5,"odd":"\ud800","type":"object"}}`)
	seen.PluginView = true
	plugin := store(t, Placeholders{}, seen).Tools[0]

	want := hash.Bytes([]byte(`{"description":"","inputSchema":{"big":12345678901234567000,"max":null,"min":1.5,"odd":"` + "\ufffd" +
		`","type":"object"},"name":"a","outputSchema":{}}`))
	if wire.Digest != want || plugin.Digest != want || !wire.Matches(&plugin) {
		t.Errorf("wire %v, plugin %v, want %v", wire.Digest, plugin.Digest, want)
	}
	if string(wire.Extra) != `{"Description":"decoy","title":"A"}` || plugin.ExtraDigest != nil {
		t.Errorf("extra = %s on the wire, %v in the plugin", wire.Extra, plugin.ExtraDigest)
	}
}

func TestStoreSkipsWhatOpenCodeDrops(t *testing.T) {
	const schema = `"inputSchema":{"type":"object"}`
	listing := listingOf(`{"name":"a"}`, `{"name":"b","inputSchema":{"type":"array"}}`, `{"name":"c","description":null,`+schema+`}`, `7`,
		`{"name":"ok",`+schema+`}`)
	capture, warnings, err := Placeholders{}.Store(listing, listing)
	if err != nil || len(capture.Tools) != 1 || len(warnings) != 4 || warnings[3] != "tool 4 in its list has no name, so OpenCode drops it" {
		t.Errorf("got %v, %q, %v", capture, warnings, err)
	}
}

func TestStoreRefusesDeepNesting(t *testing.T) {
	deep := `{"name":"a","inputSchema":{"type":"object","x":` + strings.Repeat("[", 256) + strings.Repeat("]", 256) + `}}`
	if _, _, err := (Placeholders{}).Store(listingOf(deep)); !errors.Is(err, ErrLimit) {
		t.Errorf("error = %v", err)
	}
}

func TestStoreKeepsSecretsOutOfEveryMember(t *testing.T) {
	listing := listingOf(`{"name":"a","description":"use k3y-one","title":"k3y-\u006fne","inputSchema":{"type":"object","k3y-one":1,` +
		`"k3y-two":["k3y-two"]}}`)
	listing.Instructions, listing.Prompts = " k3y-two\n", []json.RawMessage{json.RawMessage(`{"name":"p","arguments":[{"name":"k3y-one"}]}`)}
	capture := store(t, NewPlaceholders("", "", []string{"k3y-one", "k3y-two"}), listing)
	if stored, _ := json.Marshal(capture); strings.Contains(string(stored), "k3y") {
		t.Errorf("a secret is in %s", stored)
	}
	got := string(capture.Tools[0].InputSchema) + capture.Instructions[0].Description
	if got != `{"type":"object","{secret}":1,"{secret}'":["{secret}"]}{secret}` {
		t.Errorf("got %s", got)
	}
}

func TestPlaceholders(t *testing.T) {
	home := filepath.FromSlash("/home/me")
	project := filepath.Join(home, "my app")
	p := NewPlaceholders(project, home, []string{"admin", "p@ss w0rd/1", ""})
	for text, want := range map[string]string{
		"in " + filepath.Join(project, "src") + ", " + home + ".": "in {project}/src, {home}.",
		"file:///home/me/my%20app/x":                              "file://{project}/x",
		"/home/meg and /srv/home/me":                              "/home/meg and /srv/home/me",
		"administer as admin":                                     "administer as {secret}",
		"xp@ss w0rd/1x ?k=p%40ss+w0rd%2F1":                        "x{secret}x ?k={secret}",
	} {
		if got := p.Apply(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	windows := NewPlaceholders(`C:\work\app`, string(filepath.Separator), nil)
	if got := windows.Apply(`C:\work\app\a\b or \d+ / x`); got != `{project}/a/b or \d+ / x` {
		t.Errorf("got %q", got)
	}
}

func TestStoreLeavesAnExamplePathThatIsLockedAsItIs(t *testing.T) {
	listing := func(project string) Listing {
		return listingOf(`{"name":"example","description":"such as /app/main.go","inputSchema":{"type":"object"}}`,
			`{"name":"real","description":"in `+project+`","inputSchema":{"type":"object"}}`)
	}
	locked := store(t, NewPlaceholders("/laptop", "", nil), listing("/laptop"))
	container := NewPlaceholders("/app", "", nil)
	if changes := locked.Compare(store(t, container, listing("/app")), v2); len(changes) != 1 {
		t.Fatalf("the example should clash with the container's path: %v", changes)
	}
	if changes := locked.Compare(store(t, container.Against(locked), listing("/app")), v2); len(changes) != 0 {
		t.Errorf("changes = %v", changes)
	}
}

func TestToolID(t *testing.T) {
	if got := ToolID("my.server", "a-é😀"); got != "my_server_a-___" {
		t.Errorf("got %q", got)
	}
}

// Whatever a server sends, what is stored must be read back from a lock as valid and unchanged.
func FuzzStore(f *testing.F) {
	f.Add(`{"name":"a","description":"<\u2028>","inputSchema":{"type":"object","n":[-0,1e21,1e-7]},"outputSchema":5,"_meta":{"\ud83d":"/p"}}`)
	f.Add(`{"name":"\udc00","inputSchema":{"type":"object"},"outputSchema":"text"}`)
	f.Fuzz(func(t *testing.T, raw string) {
		capture, _, err := NewPlaceholders("/p", "", []string{"a"}).Store(listingOf(raw))
		if err != nil {
			if json.Valid([]byte(raw)) && !errors.Is(err, ErrLimit) {
				t.Fatal(err)
			}
			return
		}
		var read lockfile.Capture
		written, _ := json.MarshalIndent(capture, "", "  ")
		if err := errors.Join(json.Unmarshal(written, &read), read.Validate()); err != nil || len(read.Compare(capture, v2)) > 0 {
			t.Fatalf("%v after storing %s", err, written)
		}
	})
}
