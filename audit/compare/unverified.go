package compare

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// Reason says why something was not compared.
type Reason string

// The reasons.
const (
	// Absent content is in the lock and not on this machine.
	Absent Reason = "absent"
	// NoDigest content was never fetched or seen installed.
	NoDigest Reason = "no-digest"
	// NotCaptured is a server whose tools were never listed.
	NotCaptured Reason = "not-captured"
	// Unlockable content is fetched or chosen only when it runs.
	Unlockable Reason = "unlockable"
)

// Unverified is something that OpenCode would load and that was not compared.
type Unverified struct {
	Kind    lockfile.Kind `json:"asset"`
	ID      string        `json:"id"`
	Reason  Reason        `json:"reason"`
	Message string        `json:"message"`
	// Path and Line say where something unlockable is named, if that is known.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
	// Fetchable says that `lock` would fetch and pin it.
	Fetchable bool `json:"-"`
	// Unpinnable says that it is a server's download, which `lock` could pin if the command were written otherwise.
	Unpinnable bool `json:"-"`
}

// Verifiable reports whether it could have been compared, which is what --strict asks for.
func (u Unverified) Verifiable() bool { return u.Reason != Unlockable }

// Because says why something of an asset was not compared.
func Because(a *snapshot.Asset, reason Reason, format string, args ...any) Unverified {
	return Unverified{Kind: a.Kind, ID: a.ID, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Unverifiable lists all that a comparison of the assets does not speak for.
func Unverifiable(assets snapshot.Assets, scope settings.Scope) (list []Unverified) {
	for _, a := range assets {
		add := func(reason Reason, format string, args ...any) {
			list = append(list, Because(a, reason, format, args...))
		}
		if a.Item == nil {
			add(Absent, "%s is not on this machine", strings.Join(a.Sources, ", "))
			continue
		}
		switch pkg := a.Item.Package; {
		case pkg == nil || len(a.Copies) > 0:
		case len(a.Tree) > 0:
			add(Absent, "%s is not in OpenCode's cache", a.Spec)
		case pkg.Lazy:
			add(Unlockable, "OpenCode bundles %s, or fetches it on first use", a.Spec)
		default:
			list = append(list, unfetched(a, a.Spec+" is not pinned"))
		}
		list = append(list, UnverifiedPins(a)...)
		if absent := slices.DeleteFunc(slices.Clone(a.Absent), scope.IgnoresPath); len(absent) == 1 {
			add(Absent, "%s is not on this machine", absent[0])
		} else if len(absent) > 1 {
			add(Absent, "%s and %d more are not on this machine", absent[0], len(absent)-1)
		}
		for _, name := range a.Reach.Missing {
			locked := slices.ContainsFunc(a.Absent, func(root string) bool {
				return lockfile.Within(name, root) || strings.HasPrefix(root, name) || strings.HasSuffix(root, "node_modules/"+name)
			})
			if !locked && !scope.IgnoresPath(name) {
				add(NoDigest, "%s was never seen installed", name)
			}
		}
		for _, what := range a.Unlockable() {
			for _, u := range unfollowed(a, what) {
				u.Unpinnable = a.IsUnpinnable(what)
				list = append(list, u)
			}
		}
		for i, file := range a.Bytecode {
			if folder := path.Dir(file); i == 0 || folder != path.Dir(a.Bytecode[i-1]) {
				add(Unlockable, "%s has bytecode, such as %s, that Python may run in place of the source; "+
					"delete it, or launch with `integrity exec`", folder, path.Base(file))
			}
		}
		for _, path := range a.ByChecksum {
			add(NoDigest, "%s is locked by npm's checksum alone; `integrity install` verifies its files", lockfile.PackageName(path))
		}
		if a.Starts() && a.Captured == nil {
			add(NotCaptured, "its tools were never listed")
		}
	}
	return list
}
