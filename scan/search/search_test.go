package search

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Few letters make matches likely, and the lengths lie around the sizes of one and two blocks.
func texts(shortest, longest int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		n := rapid.IntRange(shortest, longest).Draw(t, "length")
		return string(rapid.SliceOfN(rapid.SampledFrom([]byte("aaab \x00")), n, n).Draw(t, "bytes"))
	})
}

func TestSetAgreesWithTheStandardLibrary(t *testing.T) {
	set, runs := Of("ab"), regexp.MustCompile(`[ab]+`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat("a", rapid.SampledFrom([]int{0, 60, 120}).Draw(t, "lead")) + texts(0, 70).Draw(t, "text")
		for end := range len(text) + 1 {
			var got [][]int
			for start, end := range set.Runs(text[:end]) {
				got = append(got, []int{start, end})
			}
			if want := runs.FindAllStringIndex(text[:end], -1); !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%q has the runs %v, not %v", text[:end], want, got)
			}
			if got, want := set.Skip(text, end), len(text)-len(strings.TrimLeft(text[end:], "ab")); got != want {
				t.Fatalf("from %d, the run ends at %d, not %d", end, want, got)
			}
		}
	})
}

func TestLiteralsAgreeWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := slices.Concat(rapid.SliceOfN(texts(1, 4), 1, 2).Draw(t, "short"), rapid.SliceOfN(texts(5, 9), 0, 2*groups).Draw(t, "long"))
		text, literals, oracle := texts(0, 40).Draw(t, "text"), NewLiterals(list...), regexp.MustCompile(strings.Join(list, "|"))
		for start := range len(text) + 1 {
			if got, want := literals.Index(text[start:]), append(oracle.FindStringIndex(text[start:]), -1)[0]; got != want {
				t.Fatalf("the first in %q is at %d, not %d", text[start:], want, got)
			}
		}
	})
}
