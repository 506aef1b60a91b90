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
// It stops at the first thing that is no such line, so a header hides nothing else.
func (f *finder) keyBody(i, header int) int {
	s := f.text
	const longestHeader = 40
	if !strings.Contains(s[max(0, header-longestHeader):header], "BEGIN ") {
		return i
	}
	for lines := 0; ; {
		i = skipKeyFraming(s, i)
		end := skip(s, i, isBase64)
		next := skipKeyFraming(s, end)
		switch line := s[i:end]; {
		case at(s, end) == ':' && lines == 0 && (line == "Version" || line == "Comment"),
			strings.HasPrefix(s[i:], "Proc-Type:") || strings.HasPrefix(s[i:], "DEK-Info:"):
			i = skip(s, i, func(c byte) bool { return c != '\n' && c != '\\' })
		case line != "" && (next > end || end == len(s) || s[end] == '-') && (isKeyLine(line) || lines > 0 && isLastKeyLine(line, s[next:])):
			f.spans = append(f.spans, span{start: i, end: end})
			i, lines = end, lines+1
		default:
			return i
		}
	}
}

func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }

// skipKeyFraming steps over what stands between the lines of a key in a file, a string, a comment or a quotation.
func skipKeyFraming(s string, i int) int {
	for {
		switch c, end := at(s, i), skip(s, i, isBase64); {
		case isSpace(c) || strings.IndexByte("\"'`,#*>", c) >= 0:
			i++
		case c == '\\':
			if i++; at(s, i) == 'n' || at(s, i) == 'r' {
				i++
			}
		case s[i:end] == "+" || s[i:end] == "//" || s[i:end] == "b" && isQuote(at(s, end)):
			i = end
		default:
			return i
		}
	}
}

// isKeyLine allows for the runs of zeros in OpenSSH's keys.
func isKeyLine(line string) bool {
	const fullLine = 60
	return generated(line) || len(line) >= fullLine && gibberish(line)*2 > len(line)
}

func isLastKeyLine(line, rest string) bool {
	return strings.HasSuffix(line, "=") || line != strings.ToLower(line) && (strings.HasPrefix(rest, "-----END") || at(rest, 0) == '=')
}
