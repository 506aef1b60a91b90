package audit_test

import (
	"fmt"
	"testing"

	"integrity/audit/review"
)

// The locked text of a file may be in the index, in the last commit, in the lock's commit, further back, or nowhere.
func TestReadingAheadGivesEachFileItsOwnLockedText(t *testing.T) {
	const files, uncommitted, binary = 100, 40, 41
	name := func(i int) string { return fmt.Sprintf(".opencode/skills/s/file %03d.md", i) }
	rewrite := func(from, to int, text string) step {
		return func(w *world) {
			for i := from; i < to; i++ {
				w.do(put(name(i), fmt.Sprintln(text, i)))
			}
		}
	}
	w := newWorld(t, put(".opencode/skills/s/SKILL.md", "---\nname: s\ndescription: d\n---\n"), rewrite(0, files, "locked"), commit)
	w.do(rewrite(uncommitted, uncommitted+1, "uncommitted"))
	w.lock()
	w.do(rewrite(uncommitted, uncommitted+1, "locked"), rewrite(0, 5, "first"), commit, rewrite(0, 20, "second"), commit,
		rewrite(0, 60, "staged"), git("add", "-A"), rewrite(0, files, "now"), put(name(binary), "\x00"))

	r := w.check()
	for _, stride := range []int{1, 37} { // a report may pass over files, and come back to them
		history := review.HistoryOf(r)
		stop := history.ReadAhead(r.Drift)
		for n := range files {
			i := n * stride % files
			want := review.Texts{Old: fmt.Sprintln("locked", i), New: fmt.Sprintln("now", i)}
			switch i {
			case uncommitted:
				want = review.Texts{Withheld: "git does not have the locked text"}
			case binary:
				want = review.Texts{Withheld: "binary"}
			}
			if got := history.File(r.Drift[0], r.Drift[0].Paths[i]); got != want {
				t.Errorf("%s: %+v", name(i), got)
			}
		}
		stop()
	}
	review.HistoryOf(r).ReadAhead(r.Drift)() // stopping early must not hang
}
