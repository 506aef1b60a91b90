package lockfile

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"integrity/hash"
)

func pinnedServer(version string) *Asset {
	digest := hash.Bytes([]byte(version))
	entry := `{"hasInstallScript":true,"integrity":"sha512-` + version + `","version":"` + version + `"}`
	return &Asset{Key: Key{MCP, "s"}, Pins: Pins{
		"npm":    {Tree: Packages{"node_modules/s": {digest, []byte(entry)}}, AllowScripts: map[string]hash.Digest{"node_modules/s": digest}},
		"python": {Python: "3.13", Wheels: map[string]Wheels{"s==1": {Hashes: []string{"sha256:1"}, Marker: "os_name == 'nt'"}}},
		"image":  {Image: "sha256:2"},
	}}
}

func TestPinsSurviveTheFileAndEveryEditShows(t *testing.T) {
	a := pinnedServer("1.0.0")
	written, _ := New([]*Asset{a}).Marshal()
	text := string(written)
	if lock, err := Parse(text); err != nil || !Diff(a, lock.Assets[0]).Empty() || lock.Assets[0].Digest() != a.Digest() {
		t.Fatalf("the pins came back otherwise: %v", err)
	}
	for _, edit := range [][2]string{
		{"sha512-1", "sha512-2"}, {`"1.0.0"`, `"1.0.1"`}, {"sha256:1", "sha256:3"}, {"'nt'", "'posix'"}, {"sha256:2", "sha256:3"},
		{`"node_modules/s": "`, `"node_modules/t": "`}, {`"python"`, `"other"`}, {`"has`, `"bin": {"node": "x"}, "has`}, {"3.13", "3.12"},
	} {
		lock, err := Parse(strings.Replace(text, edit[0], edit[1], 1))
		if err != nil || len(Diff(a, lock.Assets[0]).Pins) == 0 {
			t.Errorf("%s → %s is no change: %v", edit[0], edit[1], err)
		}
	}
	for _, edit := range [][2]string{{`"tree"`, `"Tree"`}, {`"digest"`, `"Digest"`}, {`"image": "sha256:2"`, ""}, {`"marker"`, `"hashes"`}} {
		if _, err := Parse(strings.Replace(text, edit[0], edit[1], 1)); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s → %s: %v", edit[0], edit[1], err)
		}
	}
}

func TestConsentToScriptsEndsWithTheBytes(t *testing.T) {
	pin := pinnedServer("1.0.0").Pins["npm"]
	if len(pin.AllowedScripts()) != 1 || pin.SkippedScripts() != nil {
		t.Errorf("allowed %v, skipped %v", pin.AllowedScripts(), pin.SkippedScripts())
	}
	pin.Tree = pinnedServer("2.0.0").Pins["npm"].Tree
	if pin.AllowedScripts() != nil || !reflect.DeepEqual(pin.SkippedScripts(), []string{"s"}) {
		t.Errorf("allowed %v, skipped %v", pin.AllowedScripts(), pin.SkippedScripts())
	}
}

func TestMergeTakesAPinThatOneSideHasAndNamesTwoThatDiffer(t *testing.T) {
	side := func(a *Asset) Side { return Side{Lock: New([]*Asset{a})} }
	merged, undecided := Merge(nil, side(&Asset{Key: Key{MCP, "s"}}), side(pinnedServer("1.0.0")))
	if len(merged.Assets[0].Pins) != 3 || undecided != nil {
		t.Errorf("pins %v, undecided %v", merged.Assets[0].Pins, undecided)
	}
	merged, undecided = Merge(nil, side(pinnedServer("1.0.0")), side(pinnedServer("2.0.0")))
	if !Diff(merged.Assets[0], pinnedServer("1.0.0")).Empty() || len(undecided) != 1 {
		t.Errorf("pins %v, undecided %v", merged.Assets[0].Pins, undecided)
	}
}
