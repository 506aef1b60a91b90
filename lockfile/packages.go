package lockfile

import (
	"encoding/json"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"integrity/hash"
)

// Package is one installed npm package.
type Package struct {
	// Digest covers the package's files, less the packages nested in it.
	// It is zero for one that npm lists and that was never seen installed.
	Digest hash.Digest `json:"digest,omitzero"`
	// Entry is what npm's own lock says of the package, less its address.
	Entry json.RawMessage `json:"npm,omitempty"`
}

// Version is the version in the package's entry.
func (p Package) Version() string { return gjson.GetBytes(p.Entry, "version").String() }

func (p Package) commit() string { return gjson.GetBytes(p.Entry, "commit").String() }

// Checksum is npm's own digest of the package's tarball.
func (p Package) Checksum() string { return gjson.GetBytes(p.Entry, "integrity").String() }

// Optional reports whether npm may leave the package out.
func (p Package) Optional() bool { return gjson.GetBytes(p.Entry, "optional").Bool() }

// Packages maps an install path to the package there.
type Packages map[string]Package

const modules = "node_modules/"

// PackageOf returns the install path of the innermost package that holds a file.
func PackageOf(path string) (string, bool) {
	start := strings.LastIndex(path, "/"+modules) + 1
	if !strings.HasPrefix(path[start:], modules) {
		return "", false
	}
	end, segments := start+len(modules), 1
	if strings.HasPrefix(path[end:], "@") {
		segments = 2
	}
	for range segments {
		next := strings.IndexByte(path[end:], '/')
		if next < 0 {
			return path, true
		}
		end += next + 1
	}
	return path[:end-1], true
}

// PackageName is the name under which the package at an install path is imported.
func PackageName(path string) string {
	if i := strings.LastIndex(path, modules); i >= 0 {
		return path[i+len(modules):]
	}
	return path
}

// foreign returns the packages that npm may leave out on this machine:
// the optional ones for another platform, and the optional ones that those need.
func (p Packages) foreign() map[string]bool {
	foreign, wanted := map[string]bool{}, map[string]bool{}
	for grew := true; grew; {
		grew = false
		for path, pkg := range p {
			entry := gjson.ParseBytes(pkg.Entry)
			if foreign[path] || !entry.Get("optional").Bool() || fitsThisMachine(entry) && !wanted[PackageName(path)] {
				continue
			}
			foreign[path], grew = true, true
			for _, edges := range []string{"dependencies", "optionalDependencies", "peerDependencies"} {
				for name := range entry.Get(edges).Map() {
					wanted[name] = true
				}
			}
		}
	}
	return foreign
}

// AwaitingDigest returns the optional packages that were not installed where the tree was locked,
// and that the tree holds by npm's checksum alone.
func (p Packages) AwaitingDigest() map[string]bool {
	awaiting := map[string]bool{}
	for path, pkg := range p {
		if pkg.Digest.IsZero() && pkg.Optional() && pkg.Checksum() != "" {
			awaiting[path] = true
		}
	}
	return awaiting
}

// fitsThisMachine is false for a package that names a C library: a static binary cannot tell which one OpenCode runs on.
func fitsThisMachine(entry gjson.Result) bool {
	return fitsPlatform(entry) && !entry.Get("libc").Exists()
}

func fitsPlatform(entry gjson.Result) bool {
	npmName := strings.NewReplacer("windows", "win32", "amd64", "x64", "386", "ia32").Replace
	return runsOn(entry, npmName(runtime.GOOS), npmName(runtime.GOARCH))
}

// RunsOn reports whether the package is for a system and a processor, by npm's names for them.
func (p Package) RunsOn(system, cpu string) bool {
	return runsOn(gjson.ParseBytes(p.Entry), system, cpu)
}

func runsOn(entry gjson.Result, system, cpu string) bool {
	return allows(entry.Get("os"), system) && allows(entry.Get("cpu"), cpu)
}

// allows reads npm's `os` and `cpu` lists, in which "!x" excludes.
func allows(list gjson.Result, value string) bool {
	has := func(match func(string) bool) bool {
		return slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return match(item.Str) })
	}
	if has(func(item string) bool { return item == "!"+value }) {
		return false
	}
	return has(func(item string) bool { return item == value || item == "any" }) ||
		!has(func(item string) bool { return !strings.HasPrefix(item, "!") })
}

// Against lists how the packages that were unpacked differ from a locked tree. It excuses one that npm may leave out
// on this machine, and one that the tree holds by npm's checksum alone, with all that is bundled in that.
func (p Packages) Against(found Packages) []PathChange {
	changes := DiffPackages(p, found)
	if len(changes) == 0 {
		return nil
	}
	foreign, awaiting := p.foreign(), sortedKeys(p.AwaitingDigest())
	return slices.DeleteFunc(changes, func(c PathChange) bool {
		return c.Change == Removed && withinAny(c.Path, sortedKeys(foreign)) || c.Change == Added && withinAny(c.Path, awaiting)
	})
}

// OtherVersions reports whether two trees come from different resolutions of a spec,
// as opposed to one resolution whose bytes differ.
func (p Packages) OtherVersions(other Packages) bool {
	for path, pkg := range p {
		if theirs, ok := other[path]; ok && (theirs.Version() != "" && pkg.Version() != theirs.Version() || pkg.commit() != theirs.commit()) {
			return true
		}
	}
	return false
}

// Complete fills in what a tree found on this machine cannot show: the digests of the packages for
// other platforms. It also keeps the locked entry of each unchanged package, as npm versions word entries differently.
func (p Packages) Complete(locked Packages) {
	foreign, sameVersions := locked.foreign(), !p.OtherVersions(locked)
	for path, was := range locked {
		now, listed := p[path]
		absent := now.Digest.IsZero() && (foreign[path] || was.Digest.IsZero())
		if absent && (listed && now.Version() == was.Version() || !listed && sameVersions) || !now.Digest.IsZero() && now.Digest == was.Digest {
			p[path] = was
		}
	}
}
