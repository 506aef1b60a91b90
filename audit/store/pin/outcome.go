package pin

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"integrity/audit/store"
)

// OpenCode shows nobody a server's stderr. So a start that could not be verified leaves word in its plan's folder, for the adapter.

const outcomeFile = "unverified"

// NoteStart records in a plan's folder why a server does not start from verified bytes, or that it does.
func NoteStart(dir string, process Process, failure error) {
	file := filepath.Join(dir, outcomeFile)
	switch {
	case dir == "":
	case failure != nil:
		_ = store.WriteFile(file, []byte(failure.Error()), 0o600) // it is said on stderr too
	case process.Unverified:
		_ = store.WriteFile(file, []byte(strings.Join(process.Notices, "; ")), 0o600)
	default:
		_ = os.Remove(file)
	}
}

// WhyUnverified returns what was recorded since a moment by the command that Wrap returned, or "".
func WhyUnverified(wrapped []string, since time.Time) string {
	file := filepath.Join(wrapped[slices.Index(wrapped, "--plan")+1], outcomeFile)
	if info, err := os.Stat(file); err != nil || info.ModTime().Before(since) {
		return ""
	}
	text, _ := os.ReadFile(file)
	return string(text)
}
