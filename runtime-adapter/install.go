package adapter

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/project"
	"integrity/lockfile"
)

//go:generate go run ./bundle

// Plugin is the OpenCode plugin, bundled from the modules in js.
//
//go:embed plugin.js
var Plugin string

// TerminalPlugin is the part of it that runs in V2's terminal interface, and shows the notice at start-up.
//
//go:embed tui.js
var TerminalPlugin string

const (
	// signature opens every release's plugin, and so tells our file from another of the same name.
	signature  = "// The integrity adapter for OpenCode"
	binarySlot = opencode.AdapterBinarySlot
)

// earlierPlugins are the SHA-256 sums of plugin.js in earlier releases. A project keeps its copy until `adapter install` runs again.
var earlierPlugins = []string{"a415e7ed8234cbb1ca8c84c427aeec2ad80de9335e4b613c6bd853e11238f9cd"}

// IsPlugin reports whether source is either part of the plugin of this release or an earlier one, as Install writes it.
func IsPlugin(source []byte) bool {
	if asWritten(source) == TerminalPlugin {
		return true
	}
	before, rest, _ := strings.Cut(asWritten(source), binarySlot)
	binary, after, found := strings.Cut(rest, ";\n")
	if !found || json.Unmarshal([]byte(binary), new(string)) != nil {
		return false
	}
	plain := before + binarySlot + `"";` + "\n" + after
	return plain == Plugin || slices.Contains(earlierPlugins, fmt.Sprintf("%x", sha256.Sum256([]byte(plain))))
}

// asWritten undoes what a checkout or an editor may have done to the plugin.
func asWritten(data []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// pluginIn is where the plugin lies in one of OpenCode's config folders.
func pluginIn(configFolder string) string {
	return filepath.Join(configFolder, opencode.AdapterFile)
}

// terminalPluginBy is where the other part lies, given the plugin's path.
func terminalPluginBy(plugin string) string {
	return filepath.Join(filepath.Dir(filepath.Dir(plugin)), opencode.AdapterTerminalDir, "tui.js")
}

// Outcome is what Install or Uninstall did.
type Outcome struct {
	// Name is the plugin's path as reports show it.
	Name    string
	Changed bool
	// NeedsLock says that a change is drift, or leaves a project that has no lock yet.
	NeedsLock bool
}

// locate returns the plugin's path in a project, or in the user's config folder if that is what was opened.
func locate(p *project.Project) (string, Outcome) {
	place := p.Tree.Move(p.Tree.Project(), pluginIn(filepath.Join(p.Tree.Root, ".opencode")))
	if p.Tree.Personal {
		place = p.Tree.Outside(pluginIn(p.Tree.Root))
	}
	return place.Path, Outcome{Name: place.Name, NeedsLock: p.Locked != nil}
}

// Install writes the plugin. Only the user's own copy holds the binary's path: in a project
// it would differ by machine, and let the project choose the program that checks it.
func Install(p *project.Project) (outcome Outcome, err error) {
	path, outcome := locate(p)
	source := Plugin
	outcome.NeedsLock = outcome.NeedsLock || !p.Tree.Personal
	if p.Tree.Personal {
		binary, err := os.Executable()
		if err != nil {
			return outcome, err
		}
		quoted, _ := json.Marshal(binary) // a string always does
		source = strings.Replace(source, binarySlot+`""`, binarySlot+string(quoted), 1)
	}
	if outcome.Changed, err = writeOurs(path, source); err != nil {
		return outcome, err
	}
	changed, err := writeOurs(terminalPluginBy(path), TerminalPlugin)
	outcome.Changed = outcome.Changed || changed
	return outcome, err
}

func writeOurs(path, source string) (changed bool, err error) {
	old, err := readOurs(path)
	if err != nil || asWritten(old) == source {
		return false, err
	}
	// A running OpenCode imports the file as soon as it changes, so it must never see half of it.
	return lockfile.Replace(path, string(old), []byte(source))
}

// Uninstall removes the plugin, if it is there.
func Uninstall(p *project.Project) (Outcome, error) {
	path, outcome := locate(p)
	for _, file := range []string{path, terminalPluginBy(path)} {
		old, err := readOurs(file)
		if err == nil && old != nil {
			outcome.Changed, err = true, os.Remove(file)
		}
		if err != nil {
			return outcome, err
		}
	}
	_ = os.Remove(filepath.Dir(terminalPluginBy(path))) // unless somebody has put more into it
	return outcome, nil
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
