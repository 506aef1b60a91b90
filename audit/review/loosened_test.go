package review

import "testing"

func TestPermitsMore(t *testing.T) {
	for _, c := range []struct {
		name, old, now string
		want           bool
	}{
		{"permission.bash", "", "allow", true},
		{"permission.bash", "deny", "ask", true},
		{"permission.bash", "ask", "", true},
		{"permission.bash", "allow", "ask", false},
		{"permission.bash", "allow", "", false},
		{"permission.bash", `[["git *","allow"]]`, `[["*","allow"]]`, true},
		{"permission.bash", `[["*","deny"]]`, `[["*","deny"],["rm *","ask"]]`, true},
		{"permission.bash", `[["*","allow"],["rm *","deny"]]`, `[["rm *","deny"],["*","allow"]]`, true},
		{"permission.bash", `[["*","allow"]]`, `[["*","allow"],["rm *","deny"]]`, false},
		{"permissions", `[]`, `[{"action":"shell","resource":"*","effect":"allow"}]`, true},
		{"policies", `[]`, `[{"action":"skill.use","resource":"a","effect":"allow"}]`, false},
		{"policies", `[{"action":"skill.use","resource":"*","effect":"deny"}]`, `[]`, true},
		{"agent.a.tools.bash", "false", "true", true},
		{"agent.a.tools.read", "", "true", false},
		{"agent a.permission", inFrontmatter("---\ndescription: a: b\npermission:\n  bash: ask\n---\n", "permission"),
			inFrontmatter("---\r\npermission:\r\n  bash: allow\r\nmode: all\r\n---\r\n", "permission"), true},
		{"model", "deny", "allow", false},
	} {
		if got := permitsMore(FieldTexts{Name: c.name, Texts: Texts{Old: c.old, New: c.now}}); got != c.want {
			t.Errorf("%s: %q → %q: got %v", c.name, c.old, c.now, got)
		}
	}
}
