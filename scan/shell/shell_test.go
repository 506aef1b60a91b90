package shell

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func lines(commands []*Command) (texts []string) {
	for _, c := range commands {
		texts = append(texts, strings.ReplaceAll(Join(c.Words), Unknown, "?"))
	}
	return texts
}

func words(line string) []Word { return Literals(strings.Fields(line)) }

func TestParseFindsWhatRuns(t *testing.T) {
	for text, origin := range map[string]Origin{
		`a; b && "t"ool x`:                    Written,
		`echo $(tool x)`:                      Written,
		`sudo -u me env A=1 timeout 5 tool x`: Written,
		`bash -euo pipefail -c 'tool x'`:      Written,
		`env -S 'tool x'`:                     Written,
		`find . -exec tool x \;`:              Written,
		`{tool,x}`:                            Written,
		"a # c \\\ntool x":                    Written,
		`p=tool; $p x`:                        Inferred,
		`echo tool x | sh`:                    Inferred,
		`ssh -p 22 host tool x`:               Inferred,
		`python3 -c 'os.system("tool x")'`:    Inferred,
		`git -c alias.a='!tool' a x`:          Inferred,
		"echo tool x > s.sh; sh s.sh":         Inferred,
		"a\nfi; tool x":                       Inferred,
	} {
		script, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if at := slices.Index(lines(script.Commands), "tool x"); at < 0 || script.Commands[at].Origin != origin {
			t.Errorf("%s: got %q, want tool x with origin %d", text, lines(script.Commands), origin)
		}
	}
}

func TestParseLeavesDataAlone(t *testing.T) {
	for _, text := range []string{`echo tool x`, `a '$(tool x)'`, "cat <<'E'\n$(tool x)\nE", `a # tool x`, `command -v tool x`} {
		if script, err := Parse(text); err != nil || len(script.Commands) != 1 {
			t.Errorf("%s: got %+v, %v", text, script, err)
		}
	}
}

func TestUnwrap(t *testing.T) {
	for line, want := range map[string]string{
		"env -u A B=1 a -x":    "a -x",
		"timeout -s INT 1.5 a": "a",
		"flock file -c a":      "script a",
		"watch -n 1 a b":       "script a b",
		"su me":                "",
		"command -v a":         "",
		"ssh host a":           "",
		"other a":              "",
	} {
		inner := Unwrap(words(line)[0].Text, words(line)[1:])
		got := Join(inner.Words)
		if inner.IsScript {
			got = "script " + got
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSplit(t *testing.T) {
	args := Split(words("-xofile a --out=b -cp c --force -- -d"), "-o --out -cp")
	var options []string
	for _, option := range args.Options {
		options = append(options, option.Name+"="+option.Value.Text)
	}
	if got := fmt.Sprint(options, Join(args.Operands), args.AfterDashes); got != "[-x= -o=file --out=b -cp=c --force=]a -d1" {
		t.Error(got)
	}
}

func TestOnlyDeepScriptsAreCutShort(t *testing.T) {
	for unit, deep := range map[string]bool{"$(": true, "if ": true, "a|": true, "a&&": true, "a|b;": false, "a #c\n": false} {
		if err := Inspect(strings.Repeat(unit, 30_000)+"a", func(syntax.Node) {}); errors.Is(err, ErrTooDeep) != deep {
			t.Errorf("%q repeated: got %v", unit, err)
		}
	}
}

// FuzzParse checks that a command on a line of its own is seen whatever follows it, and that no reader panics.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`x=1; sudo sh -c "a ${x:-$(b)}" > f`, "cat <<E | sh\n$a\nE", "a {b,c} # \\\nd", `python -c 'exec("a")'`,
		"fi ("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		text := "first x;\n" + rest
		check := func(commands []*Command) {
			if !slices.Contains(lines(commands), "first x") || slices.ContainsFunc(commands, func(c *Command) bool {
				return len(c.Words) == 0
			}) {
				t.Errorf("got %q", lines(commands))
			}
		}
		if script, err := Parse(text); err == nil {
			check(script.Commands)
		}
	})
}
