package adapter

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/project"
	"integrity/lockfile"
)

// Plugin is the source of the OpenCode plugin.
//
//go:embed plugin.js
var Plugin string

const (
	// signature opens every release's plugin, and so tells our file from another of the same name.
	signature = "// The integrity adapter for OpenCode"
	// binarySlot is the one line that differs between installs.
	binarySlot = `const INSTALLED_BINARY = "";`
)

// IsPlugin reports whether source is this release's plugin, as Install writes it.
func IsPlugin(source []byte) bool {
	before, after, _ := strings.Cut(Plugin, binarySlot)
	slot, starts := strings.CutPrefix(asWritten(source), before+strings.TrimSuffix(binarySlot, `"";`))
	slot, ends := strings.CutSuffix(slot, ";"+after)
	var binary string
	return starts && ends && json.Unmarshal([]byte(slot), &binary) == nil
}

// asWritten undoes what a checkout or an editor may have done to the plugin.
func asWritten(data []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// pluginIn is where the plugin lies in one of OpenCode's config folders.
func pluginIn(configFolder string) string {
	return filepath.Join(configFolder, opencode.AdapterFile)
}

// Placed is what Install or Uninstall did.
type Placed struct {
	// Name is the plugin's path as reports show it.
	Name    string
	Changed bool
	// NeedsLock says that a change is drift, or leaves a project that has no lock yet.
	NeedsLock bool
}

// locate returns the plugin's path in a project, or in the user's config folder if that is what was opened.
func locate(p *project.Project) (string, Placed) {
	place := p.Tree.Move(p.Tree.Project(), pluginIn(filepath.Join(p.Tree.Root, ".opencode")))
	if p.Tree.Personal {
		place = p.Tree.Outside(pluginIn(p.Tree.Root))
	}
	return place.Path, Placed{Name: place.Name, NeedsLock: p.Locked != nil}
}

// Install writes the plugin. Only the user's own copy holds the binary's path: in a project
// it would differ by machine, and let the project choose the program that checks it.
func Install(p *project.Project) (placed Placed, err error) {
	path, placed := locate(p)
	source := Plugin
	placed.NeedsLock = placed.NeedsLock || !p.Tree.Personal
	if p.Tree.Personal {
		binary, err := os.Executable()
		if err != nil {
			return placed, err
		}
		quoted, _ := json.Marshal(binary) // a string always does
		source = strings.Replace(source, binarySlot, "const INSTALLED_BINARY = "+string(quoted)+";", 1)
	}
	old, err := readOurs(path)
	if err != nil || asWritten(old) == source {
		return placed, err
	}
	// A running OpenCode imports the file as soon as it changes, so it must never see half of it.
	placed.Changed, err = lockfile.Replace(path, string(old), []byte(source))
	return placed, err
}

// Uninstall removes the plugin, if it is there.
func Uninstall(p *project.Project) (Placed, error) {
	path, placed := locate(p)
	if old, err := readOurs(path); err != nil || old == nil {
		return placed, err
	}
	placed.Changed = true
	return placed, os.Remove(path)
}

// readOurs returns the installed plugin as it is on disk, or nil if there is none.
func readOurs(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var data []byte
	if err == nil && info.Mode().IsRegular() {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(asWritten(data), signature) {
		return nil, fmt.Errorf("%s is not integrity's adapter and is left as it is; move it away first", path)
	}
	return data, nil
}
