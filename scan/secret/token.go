package secret

import "strings"

// tokenPrefixes start the keys that well-known services issue.
const tokenPrefixes = "sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xoxa- xoxs- xapp- " +
	"AKIA ASIA AIza ya29. GOCSPX- npm_ pypi- hf_ gsk_ xai- pplx- tvly- ctx7sk- sbp_ dop_v1_ shpat_ lin_api_ ntn_ figd_ sntrys_ SG. eyJ"

// tokens finds what is a secret by its shape, under any name or none.
func (f *finder) tokens() {
	s := f.text
	for i := 0; i < len(s); {
		if !isNameByte(s[i]) {
			i++
			continue
		}
		start := i
		i = skip(s, i, isNameByte)
		if at(s, start-1) == '\\' {
			start++ // the letter of an escape such as \n
		}
		word := strings.TrimRight(s[start:i], ".")
		if strings.HasPrefix(word, "KEY--") && strings.HasSuffix(s[:start], "PRIVATE ") ||
			strings.HasPrefix(word, "BLOCK--") && strings.HasSuffix(s[:start], "PRIVATE KEY ") {
			i = f.keyBody(skip(s, skip(s, start, isLetter), func(c byte) bool { return c == '-' }), start)
		} else if offset := tokenStart(word); offset >= 0 {
			f.spans = append(f.spans, span{start: start + offset, end: start + len(word)})
		}
	}
}

// tokenStart returns where a token starts in word, which may be "server.TOKEN" or "name-TOKEN", or -1.
func tokenStart(word string) int {
	const shortest, longestLead = 20, 64
	for i := 0; len(word)-i >= shortest && i < longestLead; i++ {
		if i > 0 && isAlnum(word[i-1]) {
			continue
		}
		for prefix := range strings.SplitSeq(tokenPrefixes, " ") {
			if body, ok := strings.CutPrefix(word[i:], prefix); ok && tokenBody(body) {
				return i
			}
		}
	}
	return -1
}

// tokenBody tells a key from a name such as sk-learn-model-selection, whose words are short.
func tokenBody(body string) bool {
	const longWord = 16
	for i := 0; i < len(body); i++ {
		end := skip(body, i, isAlnum)
		if end-i >= longWord {
			return true
		}
		i = end
	}
	return generated(body) || strings.Count(body, "-") >= 2 && skip(body, 0, isDigit) >= 8
}

// keyBody hides, line by line, the Base64 after a private key's header, and returns where it ends.
func (f *finder) keyBody(i, header int) int {
	s := f.text
	const longestHeader = 40
	if !strings.Contains(s[max(0, header-longestHeader):header], "BEGIN ") {
		return i
	}
	isBase64 := func(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
	for i < len(s) {
		switch end := skip(s, i, isBase64); {
		case s[i] == '\\':
			i += 2
		case strings.HasPrefix(s[i:], "--") && !isBase64(at(s, i+2)):
			return i
		case strings.HasPrefix(s[i:], "Proc-Type:") || strings.HasPrefix(s[i:], "DEK-Info:") || strings.HasPrefix(s[i:], "Version:"):
			i = skip(s, i, func(c byte) bool { return c != '\n' && c != '\\' })
		case end == i:
			i++
		case end-i < 16 && isBlank(at(s, end)) && isLetter(at(s, end+1)):
			return i // prose: a bare header must not hide the rest of a file
		default:
			if s[i:end] != "+" { // the mark of a diff line
				f.spans = append(f.spans, span{start: i, end: end})
			}
			i = end
		}
	}
	return len(s)
}
