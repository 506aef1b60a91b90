package audit

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// reconcile completes each asset with what the lock knows and this run could not see, and lists that as unverified.
func (r *Result) reconcile(v view) {
	for _, a := range r.Assets {
		if a.Item == nil {
			r.unverified(a, Absent, "%s is not on this machine", strings.Join(a.Sources, ", "))
			continue
		}
		if a.Old != nil {
			a.Keep(a.Old, a.absent)
			a.Accepted, a.Capabilities, a.Captured = a.Old.Accepted, a.Old.Capabilities, a.Old.Captured
		}
		if v.hasPaths() && a.Key != SettingsKey {
			a.Asset = a.With(a.Old, v.narrowsOutPath).With(nil, settings.Selectors(v.layer.Ignore).Path)
		}
		r.chooseTree(a)
		r.listUnverified(a, v)
		r.warnOfOddFiles(a)
	}
}

func (r *Result) unverified(a *Asset, reason Reason, format string, args ...any) {
	r.Unverified = append(r.Unverified, Unverified{a.Kind, a.ID, reason, fmt.Sprintf(format, args...)})
}

// LockedTree is the tree that the lock holds for the asset's present spec.
func (a *Asset) LockedTree() lockfile.Packages {
	if a.Old == nil || a.Old.Spec != a.Spec {
		return nil
	}
	return a.Old.Tree
}

// chooseTree picks the copy that a lock would hold: the highest version and, among equals, one that the lock already holds.
func (r *Result) chooseTree(a *Asset) {
	locked := a.LockedTree()
	switch pkg := a.Item.Package; {
	case pkg == nil:
	case len(a.Copies) > 0:
		for _, c := range a.Copies {
			c.Tree.Complete(locked)
		}
		best := slices.MaxFunc(a.Copies, func(x, y *Copy) int {
			if order := semver.Compare("v"+x.Version(), "v"+y.Version()); order != 0 {
				return order
			}
			return min(1, len(lockfile.DiffPackages(locked, y.Tree))) - min(1, len(lockfile.DiffPackages(locked, x.Tree)))
		})
		a.Tree, a.Version = best.Tree, best.Version()
	case len(locked) > 0:
		a.Tree, a.Version = locked, a.Old.Version
		r.unverified(a, Absent, "%s is not in OpenCode's cache", a.Spec)
	case pkg.Lazy:
		r.unverified(a, Unlockable, "OpenCode bundles %s, or fetches it on first use", a.Spec)
	default:
		a.Version = ""
		r.unverified(a, NoDigest, "%s was never seen installed", a.Spec)
	}
}

func (r *Result) listUnverified(a *Asset, v view) {
	absent := slices.DeleteFunc(slices.Clone(a.absent), v.ignoresPath)
	switch len(absent) {
	case 0:
	case 1:
		r.unverified(a, Absent, "%s is not on this machine", absent[0])
	default:
		r.unverified(a, Absent, "%s and %d more are not on this machine", absent[0], len(absent)-1)
	}
	for _, name := range distinct(a.Closure.Missing) {
		known := slices.ContainsFunc(a.absent, func(root string) bool {
			return lockfile.Within(name, root) || strings.HasPrefix(root, name) || strings.HasSuffix(root, "node_modules/"+name)
		})
		if !known && !v.ignoresPath(name) {
			r.unverified(a, NoDigest, "%s was never seen installed", name)
		}
	}
	for _, what := range distinct(a.Closure.Unlockable) {
		r.unverified(a, Unlockable, "%s", what)
	}
	if a.Kind == lockfile.MCP && a.Captured == nil && len(a.Item.Servers) > 0 {
		r.unverified(a, NotCaptured, "its tools were never listed")
	}
}

func (r *Result) warnOfOddFiles(a *Asset) {
	for _, link := range a.Content.Links {
		switch {
		case link.Package != "":
		case link.Target == tree.SpecialTarget:
			r.Warnings = append(r.Warnings, Warning{Path: link.Name, Message: "not a regular file, so it is not opened"})
		case link.Dangling && !link.Escapes && !a.IsInstalled(link.Name):
			r.Warnings = append(r.Warnings, Warning{Path: link.Name, Message: "the link leads nowhere"})
		}
	}
}
