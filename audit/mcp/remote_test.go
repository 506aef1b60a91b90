package mcp

import (
	"bytes"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"integrity/audit/mcp/mcptest"
)

// withToolA is a server with the one tool "a".
func withToolA(t *testing.T) http.Handler {
	t.Helper()
	path := filepath.Join(t.TempDir(), "script.json")
	if err := (mcptest.Script{Tools: tools("a"), Silent: true}).Write(path); err != nil {
		t.Fatal(err)
	}
	return mcptest.Handler(path)
}

func wantTools(t *testing.T, server Server, want string) {
	t.Helper()
	if listing, err := Ask(t.Context(), server, v2); err != nil || names(listing.Tools) != want {
		t.Errorf("got %q, %v; want %q", names(listing.Tools), err, want)
	}
}

// onMethod lets intercept answer the POSTs of a method, and passes on those that it declines.
func onMethod(method string, next http.Handler, intercept func(http.ResponseWriter, *http.Request) bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if !bytes.Contains(body, []byte(`"`+method+`"`)) || !intercept(w, r) {
			next.ServeHTTP(w, r)
		}
	})
}

func TestAskReadsEachFormOfAnAnswer(t *testing.T) {
	for layout, contentType := range map[string]string{
		"%s": "application/json; charset=utf-8",
		`[{"jsonrpc":"2.0","method":"notifications/message"},%s]`: "application/json",
		"data: ping\r\rdata: {}\r\n\r\ndata: %s\n\n":              eventStream,
	} {
		wantTools(t, Server{URL: listen(t, mcptest.Reframe(withToolA(t), contentType, layout)) + "/mcp"}, "a")
	}
}

func TestAskTriesABusyServerTwiceMore(t *testing.T) {
	t.Parallel()
	const hangUp = 0
	for name, c := range map[string]struct {
		method           string
		status, failures int
		want             string
	}{
		"408":        {"initialize", 408, 1, ""},
		"429":        {"tools/list", 429, 2, ""},
		"503":        {"prompts/list", 503, 1, ""},
		"connection": {"tools/list", hangUp, 1, ""},
		"too often":  {"tools/list", 429, 3, "busy or failing (HTTP status 429)"},
		"501":        {"tools/list", 501, 1, "HTTP status 501"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var tries atomic.Int64
			server := Server{URL: listen(t, onMethod(c.method, withToolA(t), func(w http.ResponseWriter, _ *http.Request) bool {
				if tries.Add(1) > int64(c.failures) {
					return false
				}
				if c.status == hangUp {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(c.status)
				return true
			})) + "/mcp"}
			if c.want == "" {
				wantTools(t, server, "a")
			} else if _, err := Ask(t.Context(), server, v2); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("error = %v, want %q in it", err, c.want)
			}
		})
	}
}

func TestAskResumesAStreamThatEndsEarly(t *testing.T) {
	fixture, held := withToolA(t), httptest.NewRecorder()
	cutShort := onMethod("tools/list", fixture, func(w http.ResponseWriter, r *http.Request) bool {
		fixture.ServeHTTP(held, r)
		w.Header().Set("Content-Type", eventStream)
		_, _ = io.WriteString(w, "id: 7\nretry: 1\ndata:\n\n")
		return true
	})
	wantTools(t, Server{URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Last-Event-Id") == "7" {
			_, _ = held.Body.WriteTo(w)
		} else {
			cutShort.ServeHTTP(w, r)
		}
	})) + "/mcp"}, "a")
}

func TestAskAnswersARequestOnTheServersOwnStream(t *testing.T) {
	fixture, answered := withToolA(t), make(chan struct{})
	waiting := onMethod("tools/list", onMethod("own", fixture, func(http.ResponseWriter, *http.Request) bool {
		close(answered)
		return true
	}), func(_ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-answered:
		case <-r.Context().Done():
		}
		return false
	})
	wantTools(t, Server{URL: listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(w, `data: {"jsonrpc":"2.0","id":"own","method":"roots/list"}`+"\n\n")
		} else {
			waiting.ServeHTTP(w, r)
		}
	})) + "/mcp"}, "a")
}

func TestAskFindsAVersionRefusalBehindStatus400(t *testing.T) {
	address := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"message":"no"}}`, http.StatusBadRequest)
	}))
	if _, err := Ask(t.Context(), Server{URL: address}, v1); !errors.Is(err, ErrProtocol) {
		t.Errorf("error = %v", err)
	}
}

func TestAskTrustsTheExtraAuthorities(t *testing.T) {
	secure := httptest.NewUnstartedServer(withToolA(t))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	server, file := Server{URL: secure.URL + "/mcp"}, filepath.Join(t.TempDir(), "extra.pem")
	t.Setenv("NODE_EXTRA_CA_CERTS", file)
	_ = wantFailure(t, server, "NODE_EXTRA_CA_CERTS")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	wantTools(t, server, "a")
}
