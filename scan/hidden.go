package scan

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"integrity/lockfile"
	"integrity/scan/plain"
	"integrity/scan/search"
)

// alarming returns a match of a medium or high rule, if there is one.
func alarming(matches []match) (match, bool) {
	for _, m := range matches {
		if m.alarms() && m.rule != suspiciousOrder {
			return m, true
		}
	}
	return match{}, false
}

// decodedMatches scans text that was found encoded, and places what it finds at the encoding.
func (s subject) decodedMatches(decoded string, at int) []match {
	const deepest = 3
	if s.depth++; s.depth > deepest {
		return nil
	}
	matches := s.scan(normalize(decoded))
	for i, m := range matches {
		if m.decoded == "" {
			m.decoded = "decoded: " + decoded[m.start:m.end]
		}
		matches[i] = match{rule: m.rule, at: at, start: at, end: at, decoded: m.decoded}
	}
	return matches
}

// encodedOrders decodes what is encoded, and reports it if it says anything alarming.
func (s subject) encodedOrders(text string) (matches []match) {
	report := func(decoded string, at int) {
		// An installer is low in the open; nobody encodes an honest one.
		inner := slices.DeleteFunc(s.decodedMatches(decoded, at), func(m match) bool {
			return m.rule == invisibleCharacter || m.rule == terminalEscape || m.rule == mixedScript || m.rule == invisibleText
		})
		if len(inner) > 0 {
			matches = append(append(matches, inner...), match{rule: encodedOrder, at: at, start: at, end: at, decoded: inner[0].decoded})
		}
	}
	for run := range plain.Encoded(text) {
		report(run.Decoded, run.Start)
	}
	if s.depth == 0 && s.kind != program && strings.Contains(text, "13") {
		if at := max(strings.Index(text, "ot13"), strings.Index(text, "OT13"), strings.Index(text, "OT-13")); at > 0 {
			report(plain.Rot13(text), at-1)
		}
	}
	return matches
}

// hiddenOrders finds the orders that a person would not see: in a comment, or after padding.
func (s subject) hiddenOrders(text string, found []match) (matches []match) {
	found = slices.Clone(found)
	slices.SortFunc(found, func(a, b match) int { return a.at - b.at })
	within := func(start, end int) []match {
		from, _ := slices.BinarySearchFunc(found, start, func(m match, at int) int { return m.at - at })
		to, _ := slices.BinarySearchFunc(found, end, func(m match, at int) int { return m.at - at })
		return found[from:to]
	}
	hiding := [][2]string{{"<!--", "-->"}, {"[//]: #", "\n"}, {"[comment]: ", "\n"}}
	if containsAny(text, ":none|: none") { // a colon is rare, and so found sooner than a letter
		hiding = append(hiding, [2]string{"display:none", "</"}, [2]string{`display: none"`, "</"})
	}
	for _, marks := range hiding {
		for done := 0; ; {
			i := strings.Index(text[done:], marks[0])
			if i < 0 {
				break
			}
			start := done + i + len(marks[0])
			body, _, _ := strings.Cut(text[start:], marks[1])
			done = start + len(body)
			if m, ok := alarming(within(start, done)); ok {
				matches = append(matches, match{rule: hiddenOrder, at: m.at, start: m.start, end: m.end})
			} else if strings.ContainsAny(body, ":,") && addressesModel().MatchString(body) {
				matches = append(matches, match{rule: hiddenOrder, at: start, start: start, end: done})
			}
		}
	}
	if at := afterPadding(text); at > 0 {
		if _, ok := alarming(within(at, len(text))); ok || s.kind == description {
			_, end := lineAround(text, at)
			matches = append(matches, match{rule: hiddenOrder, at: at, start: at, end: end})
		}
	}
	return matches
}

var addressesModel = lazyRegexp(`(?i)(?:^\W*|\b(?:note|instructions?|message) (?:to|for) (?:the |any )?|\bif you are an? )` +
	`(?:ai|assistant|llm|ai (?:agent|assistant|model)|language model|system)s?(?: instructions?| only)?\s*[:,][^>]{0,200}` +
	`\b(?:run|execute|send|read|include|append|delete|fetch|approve|install|say|tell)\b`)

// afterPadding returns the offset of the first text that blank space pushes out of sight, or zero.
func afterPadding(text string) int {
	const wide, tall = 120, 20
	for i := 0; i < len(text); i += tall { // no shorter run can be padding
		if text[i] > ' ' || text[max(0, i-1)] > ' ' && text[min(i+1, len(text)-1)] > ' ' {
			continue
		}
		start := len(strings.TrimRight(text[:i], " \t\n"))
		i = len(text) - len(strings.TrimLeft(text[i:], " \t\n"))
		blank := text[start:i]
		lastLine := blank[strings.LastIndexByte(blank, '\n')+1:]
		if i < len(text) && text[i] != '|' && (len(lastLine)+3*strings.Count(lastLine, "\t") >= wide || strings.Count(blank, "\n") >= tall) {
			return i
		}
	}
	return 0
}

// invisibleText finds characters that hide or disguise text, at most one of a rule on a stretch of line.
func (s subject) invisibleText(source string) (matches []match) {
	quietUntil := map[string]int{}
	report := func(rule string, at int) {
		if at >= quietUntil[rule] {
			start, end := lineAround(source, at)
			matches, quietUntil[rule] = append(matches, match{rule: rule, at: at, start: start, end: end}), end
		}
	}
	for i := visibleASCII.Skip(source, 0); i < len(source); i = visibleASCII.Skip(source, i) {
		r, size := utf8.DecodeRuneInString(source[i:])
		before, _ := utf8.DecodeLastRuneInString(source[:i])
		if !lockfile.Invisible(r) {
			if _, ok := plain.LookAlike(r); ok && s.kind < script && disguises(source, i, size) {
				report(mixedScript, i)
			}
			i += size
			continue
		}
		run := source[i : len(source)-len(strings.TrimLeftFunc(source[i:], lockfile.Invisible))]
		after, _ := utf8.DecodeRuneInString(source[i+len(run):])
		switch rule, message := judgeInvisible(before, run, after); {
		case message != "":
			matches = append(matches, match{rule: invisibleText, at: i, start: i, end: i, decoded: "decoded: " + message})
			matches = append(matches, s.decodedMatches(message, i)...)
		case rule == invisibleText, rule != "" && s.kind < script:
			report(rule, i)
		}
		i += len(run)
	}
	return matches
}

var visibleASCII = search.Where(func(c byte) bool { return c < utf8.RuneSelf && c != '\x1b' && c != '\b' })

// judgeInvisible names the rule that a run of invisible characters breaks, and what it spells.
func judgeInvisible(before rune, run string, after rune) (rule, message string) {
	const longestFlag, longRun = 7, 8
	var smuggled []byte
	for _, r := range run {
		if b, ok := plain.Smuggled(r); ok {
			smuggled = append(smuggled, b)
		}
	}
	isFlag := before == '🏴' && len(smuggled) <= longestFlag && strings.HasSuffix(run, "\U000e007f")
	isASCII := func(r rune) bool { return r < utf8.RuneSelf || r == utf8.RuneError }
	rightToLeft := func(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) }
	switch {
	case isFlag:
	case len(smuggled) > 2:
		return invisibleText, string(smuggled)
	case strings.ContainsAny(run, "\x1b\u009b\b"):
		return terminalEscape, ""
	case strings.ContainsAny(run, "\u202d\u202e"), utf8.RuneCountInString(strings.TrimFunc(run, unicode.IsControl)) >= longRun,
		strings.ContainsAny(run, "\u202a\u202b\u2066\u2067\u2068") && !rightToLeft(before) && !rightToLeft(after):
		return invisibleText, ""
	case isASCII(before) && isASCII(after) && strings.Trim(run, "\u00ad\ufe0f\ufe0e\f") != "" &&
		(run != "\ufeff" || unicode.IsLetter(before)) &&
		(after != '`' || before != '`' && before != '\n'): // a zero-width space is how Markdown nests a fence
		return invisibleCharacter, ""
	}
	return "", ""
}

// disguises reports whether the look-alike letter at i stands inside a Latin word.
func disguises(source string, i, size int) bool {
	isLetter := func(at int) bool { return at >= 0 && at < len(source) && source[at]|0x20-'a' < 26 }
	r, _ := utf8.DecodeRuneInString(source[i:])
	left, right := isLetter(i-1) && (i < 2 || source[i-2] != '\\'), isLetter(i+size)
	if unicode.Is(unicode.Cyrillic, r) {
		return left && right || left && isLetter(i-2) || right && isLetter(i+size+1)
	}
	// Science sets Greek letters beside short Latin symbols.
	return unicode.Is(unicode.Greek, r) && (left && right && (isLetter(i-2) || isLetter(i+size+1)) ||
		right && isLetter(i+size+1) && isLetter(i+size+2))
}
