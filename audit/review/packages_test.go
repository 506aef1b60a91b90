package review

import (
	"fmt"
	"slices"
	"testing"

	"integrity/lockfile"
)

func TestComparePackages(t *testing.T) {
	at := func(path, version string) release {
		return release{name: lockfile.PackageName(path), path: path, version: version, identity: version, installScript: version == "9"}
	}
	old := []release{at("node_modules/moved", "1"), at("node_modules/up", "1"), at("node_modules/gone", "1")}
	now := []release{at("node_modules/up/node_modules/moved", "1"), at("node_modules/moved", "2"), at("node_modules/up", "9")}
	var got []string
	for _, c := range comparePackages(old, now) {
		got = append(got, fmt.Sprintf("%s %s %s>%s %v", c.Change, c.Name, c.Old, c.New, c.NewInstallScript))
	}
	if want := []string{"changed up 1>9 true", "added moved >2 false", "removed gone 1> false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
