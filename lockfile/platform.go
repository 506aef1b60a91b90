package lockfile

import (
	"slices"

	"github.com/tidwall/gjson"
)

// ForThisPlatform lists the installed packages that a tree locked on another platform holds by npm's checksum alone,
// that npm installs on this one, and for which it has recorded that same checksum.
func (p Packages) ForThisPlatform(locked Packages) []string {
	paths := slices.DeleteFunc(sortedKeys(locked.AwaitingDigest()), func(path string) bool {
		return p[path].Digest.IsZero() || p[path].Checksum() != locked[path].Checksum() || !fitsPlatform(gjson.ParseBytes(locked[path].Entry))
	})
	// One that names no platform was left out for another reason, unless one that does name it needs it.
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return !namesPlatform(locked[path]) && !slices.ContainsFunc(paths, func(other string) bool {
			_, needed := gjson.GetBytes(locked[other].Entry, "dependencies").Map()[PackageName(path)]
			return needed
		})
	})
}

func namesPlatform(pkg Package) bool {
	return slices.ContainsFunc(gjson.GetManyBytes(pkg.Entry, "os", "cpu", "libc"), gjson.Result.Exists)
}
