package lockfile

import "testing"

func TestInvisibleAndNeedsEscape(t *testing.T) {
	for _, c := range []struct {
		characters         string
		invisible, escaped bool
	}{
		{"a é中😀\u00a0\ufffd", false, false},
		{"\n\t\r\u2028\ue0b0\u0378", false, true},
		{"\x00\x1b\x7f\u009b\u00ad\u200b\u202e\u3164\ufe0f\ufeff\U000e0041", true, true},
	} {
		for _, r := range c.characters {
			if Invisible(r) != c.invisible || NeedsEscape(r) != c.escaped {
				t.Errorf("%U: Invisible = %t, NeedsEscape = %t", r, Invisible(r), NeedsEscape(r))
			}
		}
	}
}
