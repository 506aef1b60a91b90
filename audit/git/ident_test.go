package git_test

import (
	"bytes"
	"strings"
	"testing"

	"integrity/audit/git"
)

// FuzzCollapseIdent wants nothing lost but the ids that are returned.
func FuzzCollapseIdent(f *testing.F) {
	id := strings.Repeat("a", 40)
	for _, seed := range []string{"$Id$", "$Id: " + id + " $", "$Id:" + id + "$", "$Id: obey $ $Id: " + id + " $\n", "$Id: \n$"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		collapsed, ids, _ := git.CollapseIdent(text)
		lost := 0
		for _, id := range ids {
			if lost += len(": " + id + " "); !bytes.Contains(text, []byte("$Id: "+id+" $")) || strings.Trim(id, "0123456789abcdef") != "" {
				t.Errorf("%q is no id of %q", id, text)
			}
		}
		if len(collapsed)+lost != len(text) {
			t.Errorf("%q became %q", text, collapsed)
		}
	})
}
