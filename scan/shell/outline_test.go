package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// recorder is a Host whose script is tools/run.sh, which may source lib.sh.
type recorder struct {
	lines []string
	work  int
}

func (r *recorder) Run(step Step) {
	if name := step.Words[0].Text; slices.Contains([]string{"dirname", "pwd", "echo", "git", "readlink"}, name) {
		return
	}
	line := Join(step.Words)
	if !slices.Equal(step.Folders, []string{Root}) {
		line += " in " + strings.Join(step.Folders, ",")
	}
	r.lines = append(r.lines, strings.NewReplacer(Root, "R", Unknown, "?").Replace(line))
}

func (r *recorder) Include(Step) []Source {
	return []Source{{Name: Root + "/lib/lib.sh", Text: `LIB=${BASH_SOURCE%/*}; . lib.sh`}}
}

func (r *recorder) Unfollowed(_ string, line int, what string) {
	r.lines = append(r.lines, fmt.Sprintf("%d: %s", line, what))
}
func (*recorder) Real(path string) string   { return path }
func (*recorder) IsFolder(path string) bool { return !strings.HasSuffix(path, "gone") }
func (*recorder) Top() string               { return Root + "/.." }
func (r *recorder) Spend(bytes int) bool    { r.work += bytes; return r.work < 1<<20 }

func outlineOf(text string) []string {
	const name = Root + "/tools/run.sh"
	host := &recorder{}
	Outline(Source{name, text}, Start{Folder: Root, Arguments: []string{name, "one", "t wo"}}, host)
	return host.lines
}

func TestOutline(t *testing.T) {
	for text, want := range map[string]string{
		`sudo sh -c 'a b'`:                                       "sudo sh -c a b",
		`a "$(b)/c" $HOME/d`:                                     "b; a ?/c ~/d",
		`x=1; a $x/$y ${z:-2}`:                                   "a 1/? 2",
		`export x="b c"; $x "$x"`:                                "b c b c",
		"a b\\c.js d\\ e\r\nf\r\n":                               `a b\c.js d e; f`,
		"a # c \\\nb":                                            "a; b",
		"a\nfi\nb":                                               "2: shell text that does not parse; a; b",
		"f() { a $1; }\ng() { b $1; }\nf x":                      "a x; b ?",
		`for x in a b{1,2}; do n $x; done`:                       "n a; n b1; n b2",
		`if t; then x=a; else x=b; fi; n $x`:                     "t; n a; n b",
		`case $1 in a) x=a;; b) x=b;; esac; n $x`:                "n a; n b",
		`if t; then cd a; fi; n`:                                 "t; n in R,R/a",
		`cd gone; n`:                                             "n in R/gone,R",
		`cd "$X"; n`:                                             "n in ?,R",
		`pushd -n a; m; popd; n`:                                 "m; n in R/a",
		`pushd a; popd; (cd b); cd c | m; cd d; cd -; n`:         "m; n",
		`shift; n "$@"; set -- a b; n $2`:                        "n t wo; n b",
		`A=(n "b c"); "${A[@]}"; m "${A[1]}"`:                    "n b c; m b c",
		`f() { local x=b; }; x=a; f; n $x`:                       "n a",
		`eval "n a"; trap m EXIT; eval "$X"`:                     "n a; m; 1: computed shell text",
		`n "$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/s"`: "n R/s",
		`n "${0%/*}/s" "$(dirname "$(readlink -f "$0")")"`:       "n R/tools/s R/tools",
		`n "$(git rev-parse --show-toplevel)/s"`:                 "n R/../s",
		`. lib.sh; n $LIB`:                                       "n R/lib",
		"a\n" + strings.Repeat("( ", 100) + "b" + strings.Repeat(" )", 100) + "\nc": "a; 2: " + tooDeep + "; c",
	} {
		if got := strings.Join(outlineOf(text), "; "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// FuzzOutline checks that a command on a line of its own is seen, or that the script is reported, whatever follows it.
func FuzzOutline(f *testing.F) {
	for _, seed := range []string{`x=1; sh -c "a ${x:-$(b)}" > f`, "cat <<E | sh\n$a\nE", "a {b,c} # \\\nd", "fi (", `f(){ f; }; f ${0##*[a}`,
		`while a; do x=$x$x; pushd ..; done; shift 3; case "" in "") . a b;; esac`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		lines := outlineOf("first x;\n" + rest)
		if len(rest) < 1<<14 && !slices.Contains(lines, "first x") && !strings.Contains(strings.Join(lines, ""), ": ") {
			t.Errorf("got %q", lines)
		}
	})
}
