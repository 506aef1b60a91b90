package report

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"integrity/lockfile"
	"integrity/scan/secret"
)

// contextWords is how many unchanged words stay on each side of a change in a long text.
const contextWords = 8

// memberEdit is how one member of a descriptor differs, such as inputSchema.properties.path.
type memberEdit struct {
	path     string
	change   lockfile.Change
	old, now string
}

// listing prints how a tool, a prompt or a server's instructions changed: texts word by word, schemas by property.
func (p Printer) listing(change *lockfile.ListingChange) {
	old, now := change.Locked.Members(change.Served), change.Served.Members(change.Locked)
	for _, edit := range objectEdits("", old, now) {
		switch {
		case change.Part == lockfile.PartInstructions:
			edit.path = string(change.Part)
		case change.Part == lockfile.PartPrompt:
			edit.path = "prompt " + edit.path
		}
		p.item(edit.change, edit.path, "")
		before, after := secret.Mask(edit.old), secret.Mask(edit.now)
		switch sign, s := changeStyle(edit.change); {
		case edit.change != lockfile.Changed:
			for line := range strings.Lines(before + after) {
				p.line("        %s", p.paint(s, sign+" "+Safe(strings.TrimSuffix(line, "\n"))))
			}
		case before == after:
			p.line("        %s", p.paint(dim, "only a secret differs"))
		default:
			p.line("        %s %s", p.paint(dim, "│"), p.wordDiff(before, after))
		}
	}
}

func objectEdits(prefix string, old, now map[string]any) (edits []memberEdit) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		was, inOld := old[key]
		is, inNow := now[key]
		wasObject, _ := was.(map[string]any)
		isObject, _ := is.(map[string]any)
		switch path := prefix + key; {
		case !inOld:
			edits = append(edits, memberEdit{path, lockfile.Added, "", shown(is, true)})
		case !inNow:
			edits = append(edits, memberEdit{path, lockfile.Removed, shown(was, true), ""})
		case wasObject != nil && isObject != nil:
			edits = append(edits, objectEdits(path+".", wasObject, isObject)...)
		case !reflect.DeepEqual(was, is):
			bare := reflect.TypeOf(was) == reflect.TypeOf(is) // or "1" would look like 1
			edits = append(edits, memberEdit{path, lockfile.Changed, shown(was, bare), shown(is, bare)})
		}
	}
	return edits
}

// shown writes a value as JSON on one line or, if it is a string and may be bare, as it is.
func shown(value any, bare bool) string {
	if text, ok := value.(string); ok && bare {
		return text
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSuffix(text.String(), "\n")
}

// wordDiff marks [-removed-] and {+added+} words, as git does.
func (p Printer) wordDiff(before, after string) string {
	// The text must not be able to pass an addition off as a removal.
	opening, closing := strings.NewReplacer("[-", `[\-`, "{+", `{\+`), strings.NewReplacer("-]", `-\]`, "+}", `+\}`)
	text := func(words []string) string { return Safe(closing.Replace(opening.Replace(strings.Join(words, "")))) }
	old, now := words(before), words(after)
	var out strings.Builder
	kept := func(from, to int) {
		const each = 2 * contextWords // a word and the gap after it
		head, tail := min(from, 1)*each, min(len(old)-to, 1)*each
		if to-from > head+tail+each {
			out.WriteString(text(old[from:from+head]) + p.paint(dim, "…"))
			from = to - tail
		}
		out.WriteString(text(old[from:to]))
	}
	at := 0
	for _, edit := range joinNeighbours(lcs.DiffLines(old, now), old) {
		kept(at, edit.Start)
		at = edit.End
		if edit.End > edit.Start {
			out.WriteString(p.paint(red, "[-"+text(old[edit.Start:edit.End])+"-]"))
		}
		if edit.ReplEnd > edit.ReplStart {
			out.WriteString(p.paint(green, "{+"+text(now[edit.ReplStart:edit.ReplEnd])+"+}"))
		}
	}
	kept(at, len(old))
	return strings.TrimSpace(out.String())
}

// joinNeighbours makes one edit of those that only a space separates, so that a new sentence reads as one.
func joinNeighbours(edits []lcs.Diff, old []string) (joined []lcs.Diff) {
	for _, edit := range edits {
		if n := len(joined) - 1; n >= 0 && edit.Start-joined[n].End == 1 && old[joined[n].End] == " " {
			joined[n].End, joined[n].ReplEnd = edit.End, edit.ReplEnd
		} else {
			joined = append(joined, edit)
		}
	}
	return joined
}

// words cuts a text into runs of letters and digits, and single other characters.
func words(text string) (list []string) {
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	start, inWord := 0, false
	for i, r := range text {
		if i > 0 && (!inWord || !isWord(r)) {
			list, start = append(list, text[start:i]), i
		}
		inWord = isWord(r)
	}
	if start < len(text) {
		list = append(list, text[start:])
	}
	return list
}
