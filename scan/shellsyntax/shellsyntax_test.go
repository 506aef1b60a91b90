package shellsyntax

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func TestOnlyDeepScriptsAreCutShort(t *testing.T) {
	for unit, deep := range map[string]bool{"$(": true, "if ": true, "a|": true, "a&&": true, "a|b;": false, "a #c\n": false} {
		reader := NewReader(strings.Repeat(unit, 30_000) + "a")
		file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(reader, "")
		if got := reader.TooDeep || err == nil && !Walk(file, func(syntax.Node) bool { return true }); got != deep {
			t.Errorf("%q repeated: too deep is %t, want %t", unit, got, deep)
		}
	}
}
