package secret

import (
	"slices"
	"strings"
)

// labelled finds, in any language, the values that a secret's name earlier on their line marks:
// a default in code, a typed assignment, a table's cell, a sentence.
func (f *finder) labelled() {
	const reach = 160
	s, until := f.text, -1
	f.readTo = 0 // this pass starts over
	isKeyByte := func(c byte) bool { return isNameByte(c) || c == '+' || c == '/' }
	for i := 0; i < len(s); {
		if !isNameByte(s[i]) {
			if s[i] == '\n' {
				until = -1
			}
			i++
			continue
		}
		start := i
		i = skip(s, i, isNameByte)
		if start < until && !isKeyByte(at(s, start-1)) {
			first := skip(s, start, func(c byte) bool { return c == '-' && at(s, start-1) == ':' }) // ${NAME:-default}
			f.labelledKey(first, skip(s, skip(s, first, isKeyByte), func(c byte) bool { return c == '=' }))
		}
		if at(s, start-1) == '/' && at(s, start-2) != '/' {
			continue
		}
		kind := nameStrength(s[start:i])
		if kind == password {
			f.labelledPassword(i)
		} else if kind == plain && s[i-1]|0x20 == 's' {
			kind = nameStrength(s[start : i-1])
		}
		if kind != plain {
			until = i + reach
			f.labelledList(i, kind)
		}
	}
}

// labelledList finds the items of a list that the name which ends at i is given, on its line or the next: in brackets, or after dashes.
func (f *finder) labelledList(i int, kind strength) {
	s := f.text
	sign := skip(s, skipQuote(s, i), isBlank)
	open := skip(s, sign+1, isBlank)
	if at(s, sign) != '=' && at(s, sign) != ':' || strings.IndexByte("[(\r\n", at(s, open)) < 0 {
		return
	}
	for i = open + 1; i < len(s); {
		item := skip(s, i, func(c byte) bool { return isSpace(c) || c == ',' })
		isDashed := strings.HasPrefix(s[item:], "- ")
		if isDashed {
			item += len("- ")
		}
		start := skipQuote(s, item)
		end := f.read(start, isInert)
		i = skipQuote(s, end)
		isQuoted := start > item && i > end
		if end == start || !isQuoted && !isDashed || strings.IndexByte(",])\r\n\x00", at(s, skip(s, i, isBlank))) < 0 {
			return
		}
		if kind == password && !Name(s[start:end]) && !setting(s[start:end]) && !isReference(s[start:end], inText) {
			f.spans = append(f.spans, span{start: start, end: end, password: true, doubtful: true})
		} else {
			f.labelledKey(start, end)
		}
	}
}

func (f *finder) labelledKey(start, end int) {
	s := f.text
	v := strings.TrimRight(s[start:end], ".")
	isChecksum := isRevision(v, "", at(s, start-1)) || strings.HasSuffix(s[:start], "sha256:") || strings.HasPrefix(v, "sha512-")
	if keyLike(v) && !isChecksum && at(s, end) != '(' && !locator(v) && (generated(v) || !strings.Contains(v, "/")) && !Name(v) {
		f.spans = append(f.spans, span{start: start, end: start + len(v), doubtful: true})
	}
}

// labelledPassword takes the first word after the name that ends at i, if only punctuation and words such as "is" lie between.
func (f *finder) labelledPassword(i int) {
	const longestLink = 24
	s, start := f.text, i
	for start < min(len(s), i+longestLink) {
		if word := s[start:skip(s, start, isLetter)]; slices.Contains([]string{"is", "or", "str", "string", "default"}, strings.ToLower(word)) &&
			strings.IndexByte(" =", at(s, start+len(word))) >= 0 {
			start += len(word)
		} else if strings.IndexByte(" \t\"'`)]*|?:=>,(", s[start]) >= 0 || s[start] == '-' && s[start-1] == ':' {
			start++
		} else {
			break
		}
	}
	link := s[i:start]
	quote := at(s, start-1)
	end := f.read(start, func(c byte) bool { return !isSpace(c) && !isQuote(c) && c != '`' })
	quoted := (isQuote(quote) || quote == '`') && at(s, end) == quote && len(link) > 1 && end > start && !isPath(s[start:end])
	v := s[start:end]
	if quoted {
		v = v[:beforeCommand(v)]
	} else {
		end = skip(s[:end], start, func(c byte) bool { return isInert(c) || c == '$' })
		v = strings.TrimRight(s[start:end], ".*:")
	}
	const shortest = 6
	assigns := strings.ContainsAny(link, "=:|?") && !strings.Contains(link, "==") || strings.Contains(link, " or ")
	unusual := strings.ContainsAny(v, "0123456789!$@#%^") && strings.IndexFunc(v, func(r rune) bool { return r > '9' }) >= 0
	switch {
	case len(v) < shortest || link == "" || v[0] == '-' || at(s, end) == '(' || isReference(v, inText):
	case !quoted && strings.ContainsAny(v, "=/"), !isInert(v[0]) && v[0] != '$', strings.Contains(v, "://"), v[0] == '+':
	case link == "=`", link[0] == ',': // a command that a shell runs; the argument after a variable
	case quoted && (assigns && !Name(v) || unusual), !quoted && unusual && link != "(" && !strings.Contains(link, "==") &&
		!isVariable(s, start, start+len(v)) &&
		(strings.TrimSpace(link) != "" || !isWord(v) && !locator(v)),
		!quoted && assigns && skip(v, 0, isDigit) == len(v), link == ">" && strings.HasPrefix(s[end:], "</"):
		f.spans = append(f.spans, span{start: start, end: start + len(v), password: true, doubtful: true})
	}
}
