package store

import (
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/scan/secret"
)

// SplitSpec cuts "name@range" in two. The name is "" for a spec that is all address.
func SplitSpec(spec string) (name, rest string) {
	name = spec
	if at := strings.Index(spec[min(1, len(spec)):], "@"); at >= 0 {
		name, rest = spec[:at+1], spec[at+2:]
	}
	if name == spec && IsTarball(spec) {
		return "", spec
	}
	slashes := 0
	if strings.HasPrefix(name, "@") {
		slashes = 1
	}
	if strings.Count(name, "/") != slashes || strings.ContainsAny(name, `:\`) && !strings.HasPrefix(name, "{") ||
		name == "git" && strings.Contains(rest, ":") {
		return "", spec
	}
	return name, rest
}

// IsTarball reports whether a spec names an archive.
func IsTarball(spec string) bool {
	return strings.HasSuffix(spec, ".tgz") || strings.HasSuffix(spec, ".tar.gz") || strings.HasSuffix(spec, ".tar")
}

// GitHosts are those on which npm takes a plain URL for a repository.
var GitHosts = []string{"github.com", "gitlab.com", "bitbucket.org"}

// IsGit reports whether a spec, less its name, is a git repository.
func IsGit(rest string) bool {
	address, _, _ := strings.Cut(rest, "#")
	for _, prefix := range []string{"git+", "git:", "git@", "github:", "gitlab:", "bitbucket:", "gist:", "ssh:"} {
		if strings.HasPrefix(address, prefix) {
			return true
		}
	}
	if IsTarball(address) {
		return false
	}
	hosted := slices.ContainsFunc(GitHosts, func(host string) bool {
		return strings.HasSuffix(secret.Origin(address), "://"+host) && strings.Count(strings.TrimSuffix(address, "/"), "/") == 4
	})
	return hosted || !strings.Contains(address, ":") && strings.Count(address, "/") == 1 && !strings.HasPrefix(address, "@") &&
		!strings.HasPrefix(address, ".")
}

// ShownSpec is a spec as the lock and the reports hold it.
func ShownSpec(spec string) string { return secret.Spec(spec) }

// IsExactVersion reports whether npm takes a text for one version, and not for a range, a tag or a file.
func IsExactVersion(text string) bool {
	version, _, _ := strings.Cut(text, "+")
	return semver.IsValid("v"+text) && semver.Canonical("v"+text) == "v"+version && !IsTarball(strings.ToLower(text))
}

// IsCommit reports whether a git ref is a whole commit id.
func IsCommit(ref string) bool {
	return (len(ref) == 40 || len(ref) == 64) && strings.Trim(strings.ToLower(ref), "0123456789abcdef") == ""
}

// Wanted is the spec less its name, as the dependencies of a manifest would give it.
func Wanted(p *asset.Package) string {
	switch _, rest := SplitSpec(p.Spec); {
	case p.Path != "":
		return "file:" + p.Path
	case p.Spec == p.Name:
		return "latest"
	case rest == "":
		return "*"
	default:
		return rest
	}
}

// Published returns the name and the version, range or tag under which a registry has the package.
// Both are "" for a spec that is an address.
func Published(p *asset.Package) (name, wanted string) {
	if target, aliased := strings.CutPrefix(Wanted(p), "npm:"); aliased {
		return SplitSpec(target)
	} else if ByName(p) {
		return p.Name, Wanted(p)
	}
	return "", ""
}

// ByName reports whether the spec is a name with at most a version, a range or a tag.
// Of any other spec, V2 starts the package that the wrapper's manifest names.
func ByName(p *asset.Package) bool { return p.Name != "" && !strings.ContainsAny(Wanted(p), ":/") }

// Floats reports whether an npm spec may stand for other bytes tomorrow. One that holds a reference is given the benefit of the doubt.
func Floats(spec string) bool {
	name, wanted := SplitSpec(spec)
	if target, aliased := strings.CutPrefix(wanted, "npm:"); aliased {
		name, wanted = SplitSpec(target)
	}
	_, ref, _ := strings.Cut(wanted, "#")
	exact := name != "" && IsExactVersion(strings.TrimLeft(wanted, "v="))
	return !exact && !(IsGit(wanted) && IsCommit(ref)) && !jsonc.HasReference(spec)
}
