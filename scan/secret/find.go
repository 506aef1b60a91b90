package secret

import (
	"slices"
	"strings"
)

// span is a secret's place in a text.
type span struct {
	start, end int
	inert      bool // leaving it out of a digest hides no change of behaviour
	doubtful   bool // hidden from people, but no proof of a secret
	password   bool // a person may have chosen it, so it can be guessed
	variable   bool // in code it would be a variable, which a reviewer must see
	inURL      bool // a part of a URL's path or query that only its shape marks
}

// finder collects the secrets of one text.
type finder struct {
	text  string
	spans []span
	// rereads counts the values that began before readTo. Bounding it keeps
	// "token=token=token=..." linear.
	readTo, rereads int
	// urlEnd is where the last URL that was searched for keys ends.
	urlEnd int
}

// wholeValue judges the text as the value of name.
func (f *finder) wholeValue(name string) {
	kind, start, end := nameStrength(name), skip(f.text, 0, isBlank), len(strings.TrimRight(f.text, " \t"))
	if inner, _, ok := strings.Cut(f.text, "="); ok && (name == "-e" || name == "--env" || isFlag(inner)) &&
		skip(inner, 0, isNameByte) == len(inner) && PasswordName(inner) {
		f.password(len(inner)+1, end, inArgument, true)
	}
	if after := loginOf(name).afterUser(f.text, start); after >= 0 {
		f.password(after, end, inArgument, true)
		return
	}
	switch {
	case kind == plain || start >= end:
		return
	case kind == password && isFlag(name):
		f.password(start, end, inArgument, true)
		return
	case kind == password:
		f.password(start, end, alone, true)
		return
	case isCookie(name):
		f.cookies(0)
	}
	if after := afterScheme(f.text, start); after > start {
		start, kind = min(after, end), certain
	}
	if v := f.text[start:end]; kind == certain && !isFlag(name) && typed(v) && beforeCommand(v) == len(v) && !strings.ContainsAny(v, ":=;") {
		f.password(start, end, alone, true)
	} else {
		f.judge(start, end, kind, true)
	}
}

// judge records text[start:end] if it is a secret.
func (f *finder) judge(start, end int, kind strength, inert bool) {
	v := f.text[start:end]
	switch isPlain := skip(v, 0, isInert) == len(v); {
	case isPlain && opaque(v, kind):
		f.spans = append(f.spans, span{start: start, end: end, inert: inert})
	case isPlain && (kind == likely || hasDigit(v) && len(v) >= 8 && skip(v, 0, isDigit) < len(v)) && opaque(v, certain):
		f.spans = append(f.spans, span{start: start, end: end, doubtful: true})
	case kind >= likely && !setting(v) && (typed(v) || generated(v) && !strings.ContainsAny(v, " \t\r\n.$`{")):
		f.spans = append(f.spans, span{start: start, end: start + beforeCommand(v), doubtful: !generated(v) && strings.ContainsAny(v, ":=;")})
	}
}

// embedded finds the secrets that the text itself names.
func (f *finder) embedded() {
	f.programPasswords()
	f.readTo = 0 // this pass starts over
	s := f.text
	for i := 0; i < len(s); {
		if !isNameByte(s[i]) {
			if s[i] == '<' && strings.HasPrefix(s[i:], "<<<") && at(s, i-1) != '<' {
				f.hereString(i)
			}
			i++
			continue
		}
		start := i
		i = skip(s, i, isNameByte)
		word := s[start:i]
		switch {
		case at(s, start-1) == '{' && at(s, i) == ':' && (word == "env" || word == "file"):
			i = skip(s, i, func(c byte) bool { return c != '}' && c != '\n' })
		case strings.HasPrefix(s[i:], "://"):
			f.userinfo(i + len("://"))
			f.urlKeys(i + len("://"))
		case word == "tcp" && at(s, start-1) == '@' && at(s, i) == '(':
			f.dataSource(start - 1)
		case word == "Bearer" && at(s, i) == ' ':
			f.value(skip(s, i, isBlank), ambiguous, false)
		case (word == "-u" || word == "--user") && at(s, i) == ' ':
			f.userOption(skip(s, i+1, isQuote))
		case (word == "echo" || word == "printf") && at(s, i) == ' ':
			f.echoed(i)
		case (strings.EqualFold(word, "identified") || strings.EqualFold(word, "password")) && at(s, i) == ' ' &&
			strings.IndexByte("=:", at(s, skip(s, i, isBlank))) < 0:
			f.accountPassword(start, i)
		case at(s, start-1) != '/' && at(s, start-1) != '$':
			f.named(start, i)
		}
	}
}

// named looks for the value that belongs to the name at text[start:end].
func (f *finder) named(start, end int) {
	s := f.text
	afterQuote := skipQuote(s, end)
	quoted := afterQuote > end
	sign := skip(s, afterQuote, isBlank)
	flag := isFlag(s[start:end])
	if !flag && at(s, sign) != '=' && at(s, sign) != ':' {
		return
	}
	kind := nameStrength(s[start:end])
	if kind == plain {
		return
	}
	next := skip(s, sign+1, isBlank)
	if l := loginOf(s[start:end]); strings.IndexByte("=:,", at(s, sign)) >= 0 {
		f.loginAt(next, l)
	} else {
		f.loginAt(sign, l)
	}
	switch c := at(s, sign); {
	case isOperatorOrType(s, start, sign):
	case c == '=' && sign == end && next == sign+1: // NAME=value
		f.value(next, kind, true)
	case c == '=': // an assignment in code; to a shell, the word after the blank is a command
		found := len(f.spans)
		f.assigned(next, kind)
		// A settings file has the name at the start of its line. Elsewhere a bare word is a variable.
		if len(f.spans) > found && start > 0 && s[start-1] != '\n' && f.spans[found].start == next && f.spans[found].end > next {
			v := s[next:f.spans[found].end]
			f.spans[found].variable = skip(v, 0, isNameByte) == len(v) && gibberish(v) == 0 && !isDigit(v[len(v)-1])
		}
	case c == ':' && quoted: // a JSON member
		if next = skip(s, next, isSpace); skipQuote(s, next) > next {
			f.value(next, kind, true)
		}
	case c == ':':
		if isCookie(s[start:end]) {
			f.cookies(next)
		}
		if before := at(s, start-1); start == 0 || isQuote(before) || before == '=' || before == '\n' { // a header
			f.value(next, kind, true)
		} else {
			f.assigned(next, kind)
		}
	case c == ',' && quoted: // "--flag", "value"
		f.value(skip(s, next, isSpace), kind, true)
	case sign > afterQuote: // --flag value
		f.value(sign, kind, true)
	}
}

// isOperatorOrType reports whether the sign after the name at start is not followed by its value: "==", ":-", ": str =", "a:name:b".
func isOperatorOrType(s string, start, sign int) bool {
	switch next := at(s, sign+1); at(s, sign) {
	case '=':
		return next == '>' || next == '=' && !isUpper(s[sign-1])
	case ':':
		word := skip(s, sign+1, isBlank)
		return next == '=' || next == '-' || at(s, start-1) == ':' && isLower(s[start]) && isLetter(next) ||
			slices.Contains([]string{"str", "string", "String"}, s[word:skip(s, word, isNameByte)])
	default:
		return false
	}
}

// assigned handles a value in code, YAML or prose, where a bare word is more
// often a variable or a type than a secret.
func (f *finder) assigned(i int, kind strength) {
	if skipQuote(f.text, i) == i && afterScheme(f.text, i) == i {
		end := f.read(i, isInert)
		if kind == password {
			end = f.read(i, isBare)
		}
		v := f.text[i:end]
		endsLine := end == len(f.text) || f.text[end] == '\n' || f.text[end] == '\r'
		if !strings.ContainsAny(v, "0123456789") && !generated(v) && (!endsLine || Name(v)) {
			return
		}
	}
	f.value(i, kind, false)
}

// value judges the value, quoted or bare, that starts at i.
func (f *finder) value(i int, kind strength, inert bool) {
	s := f.text
	if kind == password {
		f.passwordAt(i, inert)
		return
	}
	open := skipQuote(s, i)
	start := afterScheme(s, open)
	if start > open {
		// Unquoted, the word after "TOKEN=Bearer " is a command.
		kind, inert = certain, inert && (open > i || at(s, i-1) != '=')
	}
	if open > i {
		quote := s[open-1]
		end := f.read(start, func(c byte) bool { return c != quote && c != '\\' && !isSpace(c) })
		if skipQuote(s, end) > end {
			f.judge(start, end, kind, inert)
		}
		return
	}
	end := f.read(start, isInert)
	if end == len(s) || isSpace(s[end]) || skipQuote(s, end) > end || strings.IndexByte(";&|,)}]<>`", s[end]) >= 0 {
		f.judge(start, end, kind, inert)
	} else if s[end] == '$' && end > start {
		f.judge(start, f.read(end, func(c byte) bool { return !isSpace(c) && !isQuote(c) }), kind, false)
	}
}

// read is skip, but reads nothing once the same stretch was read too often.
func (f *finder) read(i int, test func(byte) bool) int {
	const mostRereads = 16
	if i >= f.readTo {
		f.rereads = 0
	} else if f.rereads++; f.rereads > mostRereads {
		return i
	}
	end := skip(f.text, i, test)
	f.readTo = max(f.readTo, end)
	return end
}

// userOption finds a key in any program's "-u user:key".
func (f *finder) userOption(i int) {
	if colon := skip(f.text, i, func(c byte) bool { return isNameByte(c) || c == '@' }); at(f.text, colon) == ':' &&
		!isDigit(at(f.text, i)) {
		f.value(colon+1, ambiguous, false)
	}
}

// cookies finds the values of "a=1; b=2".
func (f *finder) cookies(i int) {
	for {
		sign := f.read(i, isNameByte)
		if sign == i || at(f.text, sign) != '=' {
			return
		}
		f.value(sign+1, ambiguous, true)
		if i = f.read(sign, isInert); at(f.text, i) != ';' {
			return
		}
		i = skip(f.text, i+1, isBlank)
	}
}

func isCookie(name string) bool {
	word, _ := lastWord(name)
	return word == "cookie"
}

// afterScheme steps over "Bearer " and the like.
func afterScheme(s string, i int) int {
	end := skip(s, i, isLetter)
	if at(s, end) == ' ' && slices.Contains([]string{"bearer", "basic", "token", "apikey", "key", "bot"}, strings.ToLower(s[i:end])) {
		return skip(s, end, isBlank)
	}
	return i
}

// skipQuote steps over one quote, escaped or not.
func skipQuote(s string, i int) int {
	if quote := skip(s, i, func(c byte) bool { return c == '\\' }); isQuote(at(s, quote)) {
		return quote + 1
	}
	return i
}
