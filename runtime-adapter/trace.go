package adapter

import (
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
)

// trace writes JSON lines to the file that the user's `trace` setting names. It is given
// names, verdicts and timings only: never a tool's input, a config's values or an asset's text.
type trace struct {
	path   string
	file   *os.File
	logger atomic.Pointer[slog.Logger]
}

// open follows the setting, and notes in the check result a file that cannot be written. Checks call it one at a time.
func (t *trace) open(r *checkResult) {
	if r.tracePath == t.path {
		return
	}
	t.logger.Store(nil)
	_ = t.file.Close() // nil until a first file is open
	t.path = ""
	if r.tracePath == "" {
		return
	}
	err := os.MkdirAll(filepath.Dir(r.tracePath), 0o700)
	if err == nil {
		t.file, err = os.OpenFile(r.tracePath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	}
	if err != nil {
		r.warnings = append(r.warnings, "cannot write the trace: "+err.Error())
		return
	}
	t.path = r.tracePath
	t.logger.Store(slog.New(slog.NewJSONHandler(t.file, nil)).With("pid", os.Getpid()))
}

func (t *trace) log(event string, attributes ...any) {
	if logger := t.logger.Load(); logger != nil {
		logger.Info(event, attributes...)
	}
}
