package python

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"integrity/audit/store"
	"integrity/audit/store/launcher"
	"integrity/lockfile"
)

// parseRequirements reads what `uv pip compile --generate-hashes` prints.
func parseRequirements(text string) (map[string]lockfile.Wheels, error) {
	releases := map[string]lockfile.Wheels{}
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(text)) {
		// The user's config may have uv print comments, and the options that name their index.
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == '-' {
			continue
		}
		parts := strings.Split(line, "--hash=")
		release, marker, _ := strings.Cut(parts[0], ";")
		wheels := lockfile.Wheels{Marker: strings.TrimSpace(marker)}
		for _, sum := range parts[1:] {
			wheels.Hashes = append(wheels.Hashes, strings.TrimSpace(sum))
		}
		slices.Sort(wheels.Hashes)
		release = strings.TrimSpace(release)
		if earlier, twice := releases[release]; twice {
			wheels.Marker = "(" + earlier.Marker + ") or (" + wheels.Marker + ")"
		}
		if !isSound(release, wheels) {
			return nil, errors.New("uv resolved it to something other than releases with a SHA-256 or better; check your uv config and index")
		}
		releases[release] = wheels
	}
	return releases, nil
}

// writeRequirements is the reverse, for releases from a lock.
func writeRequirements(releases map[string]lockfile.Wheels) (string, error) {
	var text strings.Builder
	for _, release := range slices.Sorted(maps.Keys(releases)) {
		wheels := releases[release]
		if !isSound(release, wheels) {
			return "", fmt.Errorf("what the lock has for %q is not a release with its checksums; restore the lock", store.ShownSpec(release))
		}
		text.WriteString(release)
		if wheels.Marker != "" {
			text.WriteString(" ; " + wheels.Marker)
		}
		text.WriteString(" --hash=" + strings.Join(wheels.Hashes, " --hash=") + "\n")
	}
	return text.String(), nil
}

// isSound holds if no part of a release could be read as an option, an address or a further line.
func isSound(release string, wheels lockfile.Wheels) bool {
	const letters = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	name, version, _ := strings.Cut(release, "==")
	return launcher.IsRequirement(release) && launcher.RequirementName(release) == name &&
		version != "" && strings.Trim(version, letters+".+!") == "" &&
		strings.Trim(wheels.Marker, letters+" _.-+*'()<>=!~") == "" && !strings.Contains(" "+wheels.Marker, " -") &&
		!strings.Contains(wheels.Marker, "--") && len(wheels.Hashes) > 0 && !slices.ContainsFunc(wheels.Hashes, isWeakOrMalformed)
}

func isWeakOrMalformed(sum string) bool {
	algorithm, hex, _ := strings.Cut(sum, ":")
	length, known := map[string]int{"sha256": 64, "sha384": 96, "sha512": 128}[algorithm]
	return !known || len(hex) != length || strings.Trim(hex, "0123456789abcdef") != ""
}

// normalName is the name in a requirement as PEP 503 spells it.
func normalName(spec string) string {
	words := strings.FieldsFunc(strings.ToLower(launcher.RequirementName(spec)), func(r rune) bool { return strings.ContainsRune("-_.", r) })
	return strings.Join(words, "-")
}

// releasesOf lists those of a spec's package. There are several if platforms get different ones.
func releasesOf(spec string, pin lockfile.Pin) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(pin.Wheels)), func(release string) bool {
		return normalName(release) != normalName(spec)
	})
}
