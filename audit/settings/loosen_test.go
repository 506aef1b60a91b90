package settings

import (
	"strings"
	"testing"
)

func TestLoosens(t *testing.T) {
	for _, c := range [][3]string{
		{`{}`, `{"mode": "warn"}`, "mode is no longer protect"},
		{`{"guard": true}`, `{}`, "guard is off"},
		{`{"allowlist": true}`, `{}`, "allowlist is off"},
		{`{"includeGlobal": true}`, `{"includeGlobal": false}`, "includeGlobal is off"},
		{`{}`, `{"minimumAge": "1h"}`, "minimumAge is lower"},
		{`{"extra": ["a/**"]}`, `{}`, "extra loses a/**"},
		{`{"allow": []}`, `{"allow": ["read"]}`, "allow gains read"},
		{`{"deny": ["read", "edit"]}`, `{"deny": ["edit"]}`, "deny loses read"},
	} {
		strict, _ := Parse("strict", []byte(c[0]))
		lax, _ := Parse("lax", []byte(c[1]))
		if got := strings.Join(lax.Loosens(strict), "; "); got != c[2] {
			t.Errorf("from %s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
		if got := strict.Loosens(lax); len(got) > 0 {
			t.Errorf("from %s to %s: got %q for a tightening", c[1], c[0], got)
		}
	}
}
