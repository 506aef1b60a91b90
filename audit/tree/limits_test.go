package tree

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// repeating is a source in which every folder has the same entries.
type repeating struct {
	Source
	entries []Entry
}

func (r repeating) List(string) ([]Entry, error) { return r.entries, nil }
func (repeating) Kind(string) (Kind, error)      { return Dir, nil }

func TestFileLimit(t *testing.T) {
	const perFolder = 10_000
	files := New(Layout{Root: t.TempDir()}, repeating{entries: slices.Repeat([]Entry{{"f", File}}, perFolder)})
	for i := range MaxFiles / perFolder {
		files.List(files.Project().Child(strings.Repeat("d", i+1)))
	}
	if err := files.Err(); err != nil {
		t.Fatalf("at the limit: %v", err)
	}
	files.List(files.Project())
	if err := files.Err(); !errors.Is(err, errTooManyFiles) {
		t.Fatalf("over the limit: %v", err)
	}
}

func TestAlternativesOfAGlob(t *testing.T) {
	for pattern, want := range map[string]int{
		"*.md": 1, "{a,b}/{c,d,e}": 6, "{a,{b,c}{d,e}}": 5, `\{a,b\}`: 1, "a,b}": 1, strings.Repeat("{a,b}", 200): maxAlternatives + 1,
	} {
		if got := alternatives(pattern); got != want {
			t.Errorf("%s has %d alternatives, want %d", pattern, got, want)
		}
	}
}
