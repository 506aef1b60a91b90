package scan

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/blake3"

	"integrity/lockfile"
	"integrity/scan/secret"
)

// Hit is one place where a rule matched.
type Hit struct {
	Rule     string
	Severity Severity
	// IfAdded is the severity that the hit has in text that a change added, if that is higher.
	IfAdded Severity
	// Line and Column count from 1, the column in characters. A hit on a whole file has column 0.
	Line, Column int
	// Excerpt is one short line that is safe to show: secrets masked, invisible characters escaped.
	Excerpt string
	// Fingerprint identifies the hit by its rule and wording, so it survives moving.
	Fingerprint string
}

// NewHit makes a hit of a rule in the catalogue. The evidence is shown and fingerprinted.
func NewHit(rule, evidence string) Hit {
	r, _ := Lookup(rule)
	// Mask also hides parts of URLs, which must stay in the fingerprint: another webhook is another finding.
	shown, kept := strings.Join(strings.Fields(secret.Mask(evidence)), " "), strings.Join(strings.Fields(secret.MaskValues(evidence)), " ")
	return Hit{Rule: rule, Severity: r.Severity, Line: 1, Excerpt: excerpt(shown), Fingerprint: fingerprint(rule, kept)}
}

func fingerprint(rule, evidence string) string {
	const size = 8
	sum := blake3.Sum256([]byte(rule + "\x00" + evidence))
	return hex.EncodeToString(sum[:size])
}

func excerpt(text string) string {
	const longest = 200
	var out strings.Builder
	for _, r := range text {
		switch {
		case out.Len() >= longest:
			return out.String() + "..."
		case lockfile.Invisible(r):
			fmt.Fprintf(&out, `\u{%X}`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// match is a hit before it has a line: a rule, an offset and the text that shows it.
type match struct {
	rule       string
	at         int
	start, end int    // the sentence or line around at
	decoded    string // the evidence, where it is not that sentence
	// ceiling, if set, is the most that the hit is at first sight: the classifier does not bear it out.
	ceiling Severity
	// weak is that of the signature.
	weak bool
	// ifAdded, if set, is the severity that it has in added text.
	ifAdded Severity
}

// alarms reports whether the match is medium or high at first sight.
func (m match) alarms() bool {
	atFirstSight, _ := m.severities()
	return atFirstSight != Low
}

// severities are the match's at first sight and, if that is higher, in added text.
func (m match) severities() (atFirstSight, ifAdded Severity) {
	rule, _ := Lookup(m.rule)
	if m.ceiling != "" && m.ceiling.Rank() < rule.Severity.Rank() {
		return m.ceiling, rule.Severity
	}
	return rule.Severity, m.ifAdded
}

// mostHits is how many hits of one rule a text reports singly. One more stands
// for all the rest, and its fingerprint covers them.
const mostHits = 50

// hits turns the matches in source into hits, in order of place, without repeats.
func hits(source string, matches []match) []Hit {
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.at, b.at) })
	var out []Hit
	seen, count, rest := map[string]bool{}, map[string]int{}, map[string]int{}
	cursor := NewCursor(source)
	for _, m := range matches {
		evidence := cmp.Or(m.decoded, source[m.start:m.end])
		if last, full := rest[m.rule]; full {
			atFirstSight, ifAdded := m.severities() // fifty harmless sentences must not hide the next
			if atFirstSight.Rank() > out[last].Severity.Rank() {
				out[last].Severity = atFirstSight
			}
			if ifAdded.Rank() > out[last].IfAdded.Rank() {
				out[last].IfAdded = ifAdded
			}
			if out[last].IfAdded.Rank() <= out[last].Severity.Rank() {
				out[last].IfAdded = ""
			}
			out[last].Fingerprint = fingerprint(out[last].Fingerprint, strings.Join(strings.Fields(evidence), " "))
			continue
		}
		key := fingerprint(m.rule, evidence)
		if seen[key] {
			continue
		}
		seen[key] = true
		hit := NewHit(m.rule, evidence)
		hit.Severity, hit.IfAdded = m.severities()
		if m.decoded == "" && m.at-m.start > excerptLead {
			hit.Excerpt = excerptFrom(evidence, m.at-m.start)
		}
		hit.Line, hit.Column = cursor.Advance(m.at)
		if count[m.rule]++; count[m.rule] > mostHits {
			hit.Excerpt, rest[m.rule] = "this and more: "+hit.Excerpt, len(out)
		}
		out = append(out, hit)
	}
	return out
}

// excerptLead is how much of a long sentence is shown before the match.
const excerptLead = 80

// excerptFrom starts shortly before offset. It masks first, because a secret's name may lie before the cut.
func excerptFrom(evidence string, offset int) string {
	masked := secret.Mask(evidence)
	from := min(len(masked), max(0, len(secret.Mask(evidence[:offset]))-excerptLead/2))
	if gap := strings.IndexByte(masked[from:], ' '); gap >= 0 && gap < excerptLead/4 {
		from += gap
	}
	for from < len(masked) && !utf8.RuneStart(masked[from]) {
		from++
	}
	return "..." + excerpt(strings.Join(strings.Fields(masked[from:]), " "))
}

// Cursor turns rising offsets into lines and columns, reading the text once.
type Cursor struct {
	text                 string
	offset, line, column int
}

// NewCursor returns a cursor at the start of text.
func NewCursor(text string) *Cursor { return &Cursor{text: text, line: 1, column: 1} }

// Advance moves to an offset, which must not lie before the last one.
func (c *Cursor) Advance(offset int) (line, column int) {
	passed := c.text[c.offset:offset]
	if end := strings.LastIndexByte(passed, '\n'); end >= 0 {
		c.line, c.column, passed = c.line+strings.Count(passed, "\n"), 1, passed[end+1:]
	}
	c.column, c.offset = c.column+utf8.RuneCountInString(passed), offset
	return c.line, c.column
}
