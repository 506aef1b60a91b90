// Package ecosystem is what it takes to pin one kind of package: npm's, Python's, or container images.
package ecosystem

import (
	"context"
	"errors"
	"time"

	"integrity/audit/store"
	"integrity/audit/store/launcher"
	"integrity/lockfile"
)

// Ecosystem fetches and starts one kind of package. No method runs what was fetched, and none lets a spec become a flag.
//
// A folder that it fills is renamed afterwards. The store then holds every file in it to its digest, so a start must write nothing there.
// Images have no folder: the one that Resolve gets is dropped, Fetch is not called, and Start and Code get "".
type Ecosystem interface {
	// Resolve works out what the specs stand for today, and fills the empty folder dir as Fetch would.
	Resolve(ctx context.Context, request Request, dir string) (lockfile.Pin, error)
	// Fetch fills the empty folder dir with what a pin holds. The pin comes from a lock, which anyone may have written.
	// If a checksum does not match, the error wraps store.ErrDiffers.
	Fetch(ctx context.Context, request Request, pin lockfile.Pin, dir string) error
	// Start says how to run the command from a verified folder.
	Start(request Request, pin lockfile.Pin, dir string) (Process, error)
	// Code lists the files in a verified folder that the scanner is to read. It follows the imports of JavaScript by itself.
	Code(request Request, pin lockfile.Pin, dir string) []string
	// Describe names the main package of the pin with a launcher.Command's Key, and its version: "server 1.2.3".
	Describe(key string, pin lockfile.Pin) string
}

// ErrStale is Start's error for a folder that is intact, and has to be filled again because the machine has changed.
var ErrStale = errors.New("the interpreter that it was installed for is gone")

// Request is a launcher's command, on this machine.
type Request struct {
	launcher.Command
	// Env is added to the environment of the package manager.
	Env []string
	// NPMConfig, if set, spares npm a start.
	NPMConfig *store.ConfigMemo
	// Before, unless zero, keeps Resolve to what was published before it. That must never make an exact spec fail.
	Before time.Time
}

// Process is what is started in place of a launcher, in the same folder.
type Process struct {
	// Args start with the program, which is looked for on the PATH unless it is a path.
	Args []string
	// Env is added to the environment, as NAME=VALUE.
	Env []string
}
