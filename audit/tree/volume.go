package tree

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const onWindows = runtime.GOOS == "windows"

var errRemote = errors.New("it is on a network share or a device, which a check does not contact; " +
	"copy it here, or name it by a variable or a drive letter")

// OnForeignShare reports whether merely looking at a path would have Windows open a device, or contact and log in to
// a share that the user has not chosen. They choose one by having the project, or the value of a variable, on it.
func OnForeignShare(path string, own ...string) bool {
	volume := filepath.VolumeName(path)
	if !onWindows || !isRemoteVolume(volume) {
		return false
	}
	onIt := func(other string) bool { return strings.EqualFold(filepath.VolumeName(other), volume) }
	return !slices.ContainsFunc(own, onIt) && !slices.ContainsFunc(os.Environ(), func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		return onIt(value)
	})
}

func isRemoteVolume(volume string) bool {
	volume = strings.ReplaceAll(volume, "/", `\`)
	for _, prefix := range []string{`\\?\`, `\??\`} {
		volume = strings.TrimPrefix(volume, prefix)
	}
	isDrive := len(volume) == 2 && volume[1] == ':'
	return volume != "" && !isDrive && !strings.HasPrefix(volume, "Volume{")
}

// volumeRoot is the route to the top of a drive or a share.
func (t *Tree) volumeRoot(name, root string) Route {
	if !OnForeignShare(root, t.Root, t.Home) {
		return Route{Real: root, Kind: Dir}
	}
	// Without both a host and a share, as with the "//" of a comment, it leads nowhere.
	if strings.Contains(strings.Trim(filepath.ToSlash(root), "/"), "/") {
		t.Unreadable(name, errRemote)
	}
	return Route{Real: root}
}

// RealPath resolves the links in an absolute path. That includes Windows's junctions,
// which a tree follows and filepath.EvalSymlinks does not.
func RealPath(path string) (string, error) {
	if onWindows {
		path = New(Layout{Root: path}, NewDisk(nil)).Resolve(Place{path, path}).Real
	}
	return filepath.EvalSymlinks(path)
}

// verbatim keeps Windows from taking a name such as "aux.js" for a device, or "a.js." for "a.js".
func verbatim(path string) string {
	if !onWindows {
		return path
	}
	volume := filepath.VolumeName(path)
	rest := strings.TrimPrefix(path[len(volume):], separator)
	isOrdinary := rest == "" || filepath.IsLocal(rest) && !strings.Contains(rest+separator, `.\`) && !strings.Contains(rest+separator, ` \`)
	switch {
	case isOrdinary || volume == "" || strings.Contains(volume, "?"):
		return path
	case strings.HasPrefix(volume, `\\`):
		return `\\?\UNC` + path[1:]
	default:
		return `\\?\` + path
	}
}

// Resolved makes a path absolute and follows its links, as far as it can.
func Resolved(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if real, err := RealPath(path); err == nil {
		return real
	}
	return path
}
