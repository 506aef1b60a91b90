package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"integrity/audit/mcp/mcptest"
	"integrity/audit/program"
	"integrity/lockfile"
)

const v1, v2 = lockfile.HostV1, lockfile.HostV2

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mcp-fixture": mcptest.Main})
}

func tools(names ...string) (list []json.RawMessage) {
	for _, name := range names {
		list = append(list, mcptest.Tool(name, "about "+name))
	}
	return list
}

func names(list []json.RawMessage) string {
	var all []string
	for _, raw := range list {
		var m members
		_ = json.Unmarshal(raw, &m)
		all = append(all, m.text("name"))
	}
	return strings.Join(all, " ")
}

// serve declares a fixture server on the transport "stdio", "mcp" or "sse".
func serve(t *testing.T, transport string, script mcptest.Script) Server {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "script.json")
	if err := script.Write(path); err != nil {
		t.Fatal(err)
	}
	if transport == "stdio" {
		return Server{Dir: dir, Command: []string{"mcp-fixture", path}}
	}
	return Server{Dir: dir, URL: listen(t, mcptest.Handler(path)) + "/" + transport}
}

func listen(t *testing.T, handler http.Handler) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func eachTransport(t *testing.T, test func(t *testing.T, transport string)) {
	for _, transport := range []string{"stdio", "mcp", "sse"} {
		t.Run(transport, func(t *testing.T) { t.Parallel(); test(t, transport) })
	}
}

func askBoth(t *testing.T, server Server) ([]Answer, error) {
	answers := AskAll(t.Context(), server, v1, v2)
	return answers, errors.Join(answers[0].Err, answers[1].Err)
}

func wantFailure(t *testing.T, server Server, want string) error {
	t.Helper()
	_, err := askBoth(t, server)
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("error = %v, want %q in it", err, want)
	}
	return err
}

func TestAskListsEverythingAsEachHost(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		listings, err := askBoth(t, serve(t, transport, mcptest.Script{
			Tools: tools("a", "b", "c"), V1Tools: tools("old"), V2Tools: tools("new"), LateTools: tools("late"),
			Prompts: tools("p", "q", "r"), Instructions: "Be brief", PageSize: 2, AskFirst: true, Banner: "listening {",
		}))
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range []string{"v1: a b c old late; p q r; Be brief", "v2: a b c new late; p q r; Be brief"} {
			o := listings[i]
			if got := string(o.Host) + ": " + names(o.Tools) + "; " + names(o.Prompts) + "; " + o.Instructions; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestAskIntroducesItselfAsOpenCode(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	server := serve(t, "stdio", mcptest.Script{Log: log, AskFirst: true})
	if _, err := askBoth(t, server); err != nil {
		t.Fatal(err)
	}
	received, _ := os.ReadFile(log)
	for _, want := range []string{
		`{"capabilities":{"roots":{}},"clientInfo":{"name":"opencode","version":"1.19.5"},"protocolVersion":"2025-11-25"}`,
		`{"capabilities":{"elicitation":{"form":{},"url":{}},"roots":{}},"clientInfo":{"name":"opencode","version":"2.2.5"},` +
			`"protocolVersion":"2025-11-25"}`,
		`{"roots":[{"uri":"` + fileURL(server.Dir) + `"}]}`,
	} {
		if !strings.Contains(string(received), want) {
			t.Errorf("the server never got %s", want)
		}
	}
}

func TestAskStartsTheServerWithItsOwnPathFolderAndEnvironment(t *testing.T) {
	server := serve(t, "stdio", mcptest.Script{Instructions: "${INHERITED} ${ADDED} ${OPENCODE} ${cwd} ${PYTHONPYCACHEPREFIX}"})
	server.Cwd, server.Environment = "sub", map[string]string{"ADDED": "two", "PATH": os.Getenv("PATH")}
	if err := os.Mkdir(filepath.Join(server.Dir, "sub"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("INHERITED", "one")
	t.Setenv(program.BytecodeVariable, "relative")
	t.Setenv("PATH", "")
	listing, err := Ask(t.Context(), server, v1)
	want := "one two 1 {project}/sub " + program.BytecodeFolder()
	if got := NewPlaceholders(server.Dir, "", nil).Apply(listing.Instructions); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAskAllTakesTurnsWithAServerThatRunsOnlyOnce(t *testing.T) {
	server := serve(t, "stdio", mcptest.Script{Tools: tools("a"), Exclusive: "held", DelayMS: 300})
	if listings, err := askBoth(t, server); err != nil || names(listings[0].Tools)+names(listings[1].Tools) != "aa" {
		t.Errorf("got %v, %v", listings, err)
	}
}

func TestAskNamesTheCauseAndQuotesNothing(t *testing.T) {
	t.Parallel()
	const private = "private-text"
	closed := httptest.NewServer(nil)
	closed.Close()
	page := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(private)) }))
	for want, server := range map[string]Server{
		"exit status 3":              serve(t, "stdio", mcptest.Script{Exit: "tools/list", Banner: private}),
		"tools/list with JSON-RPC":   serve(t, "stdio", mcptest.Script{Refuse: "tools/list", Banner: private}),
		"prompts/list with JSON-RPC": serve(t, "sse", mcptest.Script{Refuse: "prompts/list", Banner: private}),
		"was not found":              {Dir: t.TempDir(), Command: []string{"./" + private}},
		`"cwd" is not a folder`:      {Dir: t.TempDir(), Command: []string{"mcp-fixture"}, Cwd: private},
		"could not be reached":       {URL: closed.URL + "/?key=" + private},
		"HTTP status 404":            {URL: listen(t, http.NotFoundHandler()) + "/" + private},
		"not valid MCP":              {URL: page},
		"no http or https address":   {URL: private},
		"the request to it failed":   {URL: page, Headers: map[string]string{"X-Key": private + "\nx"}},
	} {
		if err := wantFailure(t, server, want); strings.Contains(err.Error(), private) {
			t.Errorf("%q quotes the server or its declaration", err)
		}
	}
}

func TestAskGivesUpOnAHungServer(t *testing.T) {
	t.Parallel()
	eachTransport(t, func(t *testing.T, transport string) {
		for _, method := range []string{"initialize", "tools/list"} {
			server := serve(t, transport, mcptest.Script{Hang: method})
			server.Timeout = 200 * time.Millisecond
			_ = wantFailure(t, server, "did not answer in time (200ms)")
		}
	})
}

func TestAskRefusesWhatPassesALimit(t *testing.T) {
	eachTransport(t, func(t *testing.T, transport string) {
		for want, script := range map[string]mcptest.Script{
			"10,000 tools": {Filler: MaxTools + 1},
			"32 MiB":       {Filler: 33, FillerBytes: 1 << 20},
		} {
			if _, err := Ask(t.Context(), serve(t, transport, script), v1); !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), want) {
				t.Errorf("error = %v, want the limit of %s", err, want)
			}
		}
		// One message above the SDK's default cap of 16 MiB, with as many tools as are allowed.
		listing, err := Ask(t.Context(), serve(t, transport, mcptest.Script{Filler: MaxTools, FillerBytes: 1700}), v1)
		if err != nil || len(listing.Tools) != MaxTools {
			t.Errorf("got %d tools, %v", len(listing.Tools), err)
		}
	})
}

func TestAskSendsHeadersToTheDeclaredOriginOnly(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"mcp", "sse"} {
		server := serve(t, transport, mcptest.Script{Authorization: "Bearer right"})
		if _, err := Ask(t.Context(), server, v2); !errors.Is(err, ErrNeedsAuth) {
			t.Errorf("%s without a token: %v", transport, err)
		}
		server.Headers = map[string]string{"authorization": "Bearer right"}
		if _, err := Ask(t.Context(), server, v2); err != nil {
			t.Errorf("%s with a token: %v", transport, err)
		}
	}
	other := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was contacted") }))
	_ = wantFailure(t, Server{URL: listen(t, http.RedirectHandler(other, http.StatusTemporaryRedirect))}, "another origin")
	_ = wantFailure(t, Server{URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		_, _ = w.Write([]byte("event: endpoint\ndata: " + other + "\n\n"))
	}))}, "HTTP status 405")
}

func TestAskSpeaksTheProtocolThatV2IsToldToUse(t *testing.T) {
	t.Parallel()
	modern := sdk.NewServer(&sdk.Implementation{Name: "modern"}, &sdk.ServerOptions{Instructions: "hello"})
	modern.AddTool(&sdk.Tool{Name: "a", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) { return nil, nil })
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return modern }, &sdk.StreamableHTTPOptions{Stateless: true})
	address := listen(t, handler)
	listing, err := Ask(t.Context(), Server{URL: address, Protocol: discoverVersion}, v2)
	if err != nil || names(listing.Tools) != "a" || listing.Instructions != "hello" {
		t.Errorf("got %v, %v", listing, err)
	}
	legacy := serve(t, "stdio", mcptest.Script{Tools: tools("a")})
	legacy.Protocol = discoverVersion
	_ = wantFailure(t, legacy, "server/discover")
	legacy.Protocol = "auto"
	if listing, err := Ask(t.Context(), legacy, v2); err != nil || names(listing.Tools) != "a" {
		t.Errorf("auto: got %v, %v", listing, err)
	}
}

func TestWithoutCodeMode(t *testing.T) {
	for address, want := range map[string]string{
		"https://mcp.example/a":            "https://mcp.example/a?codemode=false",
		"https://mcp.example/?z=1&a=2":     "https://mcp.example/?z=1&a=2&codemode=false",
		"https://mcp.example/?codemode=on": "",
		"http://localhost:1/":              "",
		"http://[::1]/":                    "",
	} {
		parsed, _ := url.Parse(address)
		if got := withoutCodeMode(*parsed); (got == nil) != (want == "") || got != nil && got.String() != want {
			t.Errorf("%s: got %v, want %q", address, got, want)
		}
	}
}
