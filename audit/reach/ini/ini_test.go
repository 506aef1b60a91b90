package ini

import (
	"slices"
	"strings"
	"testing"
)

// FuzzSettings checks that a byte order mark, CRLF and a comment change nothing.
func FuzzSettings(f *testing.F) {
	f.Add("a=b\n; c\n export d = 'e=f'\n\ng")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(text, "\r", "") + "\nlast = \"x\""
		plain, saved := Settings([]byte(text)), Settings([]byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")+"\r\n# end"))
		if last := plain[len(plain)-1]; !slices.Equal(plain, saved) || last.Unquoted() != "x" || last.Line != strings.Count(text, "\n")+1 {
			t.Errorf("got %v and %v", plain, saved)
		}
	})
}
