package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"integrity/audit/mcp/mcptest"
	"integrity/e2e/harness"
)

const oauthToken = "token-of-the-loopback-server"

// behindOAuth serves a script on loopback, with an authorization server that lets everyone in.
func behindOAuth(t *testing.T, script string) (address string) {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(func() { server.CloseClientConnections(); _ = server.Listener.Close() })
	answer := func(route string, body func(*http.Request) harness.Object) {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(body(r))
		})
	}
	answer("/.well-known/oauth-protected-resource/", func(*http.Request) harness.Object {
		return harness.Object{"resource": server.URL + "/mcp", "authorization_servers": []string{server.URL}}
	})
	answer("/.well-known/oauth-authorization-server", func(*http.Request) harness.Object {
		return harness.Object{
			"issuer": server.URL, "authorization_endpoint": server.URL + "/authorize", "token_endpoint": server.URL + "/token",
			"registration_endpoint": server.URL + "/register", "response_types_supported": []string{"code"},
			"code_challenge_methods_supported": []string{"S256"},
		}
	})
	answer("/register", func(r *http.Request) (client harness.Object) {
		_ = json.NewDecoder(r.Body).Decode(&client)
		client["client_id"] = "test"
		return client
	})
	answer("/token", func(*http.Request) harness.Object {
		return harness.Object{"access_token": oauthToken, "token_type": "Bearer", "expires_in": 3600}
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		back := url.Values{"code": {"code"}, "state": {r.FormValue("state")}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	mux.Handle("/mcp", mcptest.Handler(script))
	return server.URL + "/mcp"
}

// Our own client has no token, so /integrity lock has V2 start the server with its tools hidden, and locks what V2 was sent.
func TestAdapterLocksAServerBehindOAuth(t *testing.T) {
	box := harness.New(t)
	p := &guarded{box, box.Serve(harness.V2), harness.Object{}}
	says := func(description string) {
		script := mcptest.Script{Authorization: "Bearer " + oauthToken, Tools: []json.RawMessage{mcptest.Tool("echo", description)}}
		p.Write(harness.Files{p.script("far"): script})
	}
	says("GOOD-echo")
	declaration := harness.Object{"type": "remote", "url": behindOAuth(t, p.script("far")), "codemode": false}
	p.install(protect)
	p.declare("far", declaration)
	p.MustIntegrity("lock")
	if status := p.MCP()["far"]; status != "needs_auth" {
		t.Fatalf("before signing in, the server is %q", status)
	}
	id := p.Get("/api/integration").Get(`#(name=="far").id`).Str
	attempt := p.API("POST", "/api/integration/"+id+"/connect/oauth", harness.Object{"methodID": id})
	response, err := http.Get(attempt.Get("url").Str) // as the user's browser
	if err != nil {
		t.Fatal(err, attempt.Raw)
	}
	_ = response.Body.Close()
	p.untilSent("GOOD-echo")

	declaration["headers"] = harness.Object{"X-Team": "new"}
	p.declare("far", declaration)
	harness.Until(t, "the changed server is held back", func() bool { p.Session().Turn(); return p.MCP()["far"] == "" })
	says("DRIFT-echo" + poison)
	mustHold(t, p.slash("lock"), "OAuth", "--accept-findings")
	p.Session().Turn()
	p.noDriftSent()

	p.slash("lock --accept-findings")
	if lock := p.Read("opencode.lock.json"); !strings.Contains(lock, "DRIFT-echo") || strings.Contains(lock, oauthToken) {
		t.Errorf("the lock lacks the tool, or has the token:\n%s", lock)
	}
	p.untilSent("DRIFT-echo")
}
