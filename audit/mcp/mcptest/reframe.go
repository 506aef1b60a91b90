package mcptest

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
)

// Reframe sends each answer to a POST of Handler anew, as the Content-Type given and in the layout of a fmt format with one %s.
func Reframe(handler http.Handler, contentType, layout string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			handler.ServeHTTP(w, r)
			return
		}
		recorded := httptest.NewRecorder()
		handler.ServeHTTP(recorded, r)
		maps.Copy(w.Header(), recorded.Header())
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(recorded.Code)
		if _, answer, found := bytes.Cut(recorded.Body.Bytes(), []byte("data: ")); found {
			_, _ = fmt.Fprintf(w, layout, bytes.TrimSpace(answer)) // the client may be gone
		}
	})
}
