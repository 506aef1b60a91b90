package git

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "integrity/e2e/seeded"
)

func TestBelowIsEveryPathInTheFolder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Some of these bytes sort before a slash, and some after it.
		paths := rapid.SliceOfNDistinct(rapid.StringMatching(`[a.0]{1,2}/[a.0]{1,3}`), 0, 200, rapid.ID).Draw(t, "paths")
		folder := rapid.StringMatching(`[a.0]{1,2}`).Draw(t, "folder")
		var index, want Span
		for _, path := range slices.Sorted(slices.Values(paths)) {
			if index = append(index, Entry{Path: path}); strings.HasPrefix(path, folder+"/") {
				want = append(want, Entry{Path: path})
			}
		}
		if got := index.Below(folder); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
