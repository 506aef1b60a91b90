package lockfile

import (
	"unicode"
	"unicode/utf8"
)

// Invisible reports whether a character shows as nothing, or moves or reorders others. Tabs and line ends are visible.
func Invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t' && r != '\r'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// NeedsEscape reports whether a reviewer must be shown a character's code: it is Invisible, it breaks
// the line, or its look depends on the font, as that of a private or an unassigned character does.
func NeedsEscape(r rune) bool { return !unicode.IsGraphic(r) || Invisible(r) }
