package capability

import (
	"strings"
	"testing"
)

func TestNestingTellsDeepCodeFromLongCode(t *testing.T) {
	const count = 1000
	for _, unit := range []string{
		"!", "a?b:", `a?";":`, "x=>", "new ", "if(a)", "if(a)b;else ", "if(a){}else ", "a=", `(")",`, "`${", "a.", "f()", "+ ", "l:",
	} {
		if got := Nesting(strings.Repeat(unit, count), false); got < count-1 {
			t.Errorf("%q repeated nests %d deep, want %d or more", unit, got, count-1)
		}
	}
	for _, unit := range []string{
		"a=!b;", "f(x),", "function f(){}", "const a = f(b)\n", "a.b = 1\n", `"!?"+`, "x=`${a}${b}`;", "// ((\n",
	} {
		if got := Nesting(strings.Repeat(unit, count), false); got > 10 {
			t.Errorf("%q repeated nests %d deep, want a few", unit, got)
		}
	}
}
