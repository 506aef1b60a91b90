package secret

import (
	"net/url"
	"slices"
	"strings"
)

func isLower(c byte) bool    { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return isLower(c) || isUpper(c) }
func isAlnum(c byte) bool    { return isLetter(c) || isDigit(c) }
func isBlank(c byte) bool    { return c == ' ' || c == '\t' }
func isSpace(c byte) bool    { return isBlank(c) || c == '\n' || c == '\r' }
func isQuote(c byte) bool    { return c == '"' || c == '\'' }
func isNameByte(c byte) bool { return isAlnum(c) || c == '_' || c == '-' || c == '.' }

// isInert reports whether c can be part of a value without being shell syntax.
func isInert(c byte) bool {
	return isNameByte(c) || c >= 0x80 || strings.IndexByte("+/=~@!#%^*:?", c) >= 0
}

// skip returns the first index from i on whose byte fails the test.
func skip(s string, i int, test func(byte) bool) int {
	for i < len(s) && test(s[i]) {
		i++
	}
	return i
}

// at is s[i], or zero outside s.
func at(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// opaque reports whether v, found under a name of that strength, means nothing
// but itself: it is no switch, flag, path, host, URL, package or reference.
func opaque(v string, name strength) bool {
	if v == "" || strings.IndexByte("-@/.~!%#*:=?", v[0]) >= 0 || strings.Contains(v, "://") {
		return false
	}
	if decoded, err := url.PathUnescape(v); err == nil && decoded != v && strings.ContainsAny(decoded, "/:") {
		return !strings.Contains(decoded, "%") && opaque(decoded, name)
	}
	if setting(v) || locator(v) {
		return false
	}
	if strings.ContainsAny(strings.TrimRight(v, "="), "/:=") {
		return generated(v)
	}
	const longEnough = 8
	return name == certain || generated(v) || isUUID(v) || gibberish(v) >= longEnough && (name == likely || skip(v, 0, isDigit) < len(v))
}

// gibberish counts the bytes of v that are in no word or short number. "mcp-server-s3" and "readWrite2" have none.
func gibberish(v string) (count int) {
	for i := 0; i < len(v); i++ {
		end := skip(v, i, isAlnum)
		if !isWord(v[i:end]) {
			count += end - i
		}
		i = end
	}
	return count
}

// isWord holds for what a person would make a name of: a word or a few in camel case, with at most one short number.
func isWord(piece string) bool {
	const longestWord, longestNumber, longestInfix, shortestHump = 20, 8, 10, 3
	numbers, humps := 0, 0
	for i := 0; i < len(piece); {
		start := i
		if !isAlnum(piece[i]) {
			return false
		} else if isDigit(piece[i]) {
			i = skip(piece, i, isDigit)
			if numbers++; numbers > 1 || i-start > longestNumber || isLower(at(piece, i)) && len(piece) > longestInfix {
				return false
			}
			continue
		}
		i = skip(piece, skip(piece, i, isUpper), isLower)
		if humps++; i-start > longestWord {
			return false
		}
	}
	return humps <= 2 || humps*shortestHump < len(piece)
}

func isUUID(v string) bool {
	return len(v) == 36 && strings.Count(v, "-") == 4 && v[8] == '-' && v[23] == '-' && isHex(strings.ReplaceAll(v, "-", ""))
}

func isHex(v string) bool { return strings.Trim(v, "0123456789abcdefABCDEF") == "" }

func hasDigit(v string) bool { return strings.ContainsAny(v, "0123456789") }

// keyLike reports whether v could be a key where no name says so for sure.
func keyLike(v string) bool {
	const shortest, leastGibberish = 16, 12
	return len(v) >= shortest && (gibberish(v) >= leastGibberish && (hasDigit(v) || generated(v)) || isUUID(v))
}

// setting reports whether v chooses a behaviour.
func setting(v string) bool {
	return isBoolean(v) || len(v) <= len("same-origin") && slices.Contains([]string{
		"auto", "default", "required", "optional", "read", "write", "readonly", "readwrite", "read-only", "read-write",
		"enabled", "disabled", "always", "never", "allow", "deny", "ask", "prompt", "stdin", "env", "file",
		"keychain", "keyring", "oauth", "oauth2", "basic", "bearer", "include", "omit", "same-origin",
	}, strings.ToLower(v))
}

func isBoolean(v string) bool {
	return len(v) <= len("undefined") && slices.Contains([]string{
		"0", "1", "true", "false", "yes", "no", "y", "n", "on", "off", "none", "null", "nil", "undefined",
	}, strings.ToLower(v))
}

// locator reports whether v is shaped like a file, a host or a package.
func locator(v string) bool {
	if _, version, ok := strings.Cut(v, "@"); ok &&
		(slices.Contains([]string{"latest", "next", "beta"}, version) || isDigit(at(version, 0)) && strings.Contains(version, ".")) {
		return true
	}
	dot := strings.LastIndexByte(v, '.')
	if dot < 0 {
		return false
	}
	if strings.Contains(v, "..") || strings.Trim(v, "0123456789.:") == "" {
		return true
	}
	const longestSuffix = 10
	suffix := v[dot+1:]
	suffix = suffix[:skip(suffix, 0, isAlnum)]
	return len(suffix) <= longestSuffix && isLetter(at(suffix, 0))
}

// generated reports whether v looks like a random generator's output: long, and
// changing between digits, capitals and small letters more often than words do.
func generated(v string) bool {
	const shortest = 16
	if len(v) < shortest {
		return false
	}
	changes := 0
	for i := 1; i < len(v); i++ {
		a, b := v[i-1], v[i]
		if isAlnum(a) && isAlnum(b) && (isDigit(a) != isDigit(b) || isUpper(a) != isUpper(b)) {
			changes++
		}
	}
	return changes*3 >= len(v)
}

// typed reports whether v, which holds bytes that a shell would act on, still
// looks like a typed password and not like a reference or a command.
func typed(v string) bool {
	const shortest = 6
	return len(v) >= shortest && isAlnum(v[0]) && !strings.ContainsAny(v, " \t\r\n`/\\|") &&
		!strings.Contains(v, "$(") && !strings.Contains(v, "${") && !strings.Contains(v, "{env:") &&
		!strings.Contains(v, "{file:") && !locator(v)
}

// placeholder reports whether v only shows where a secret goes.
func placeholder(v string) bool {
	const shortest = 4
	if len(v) < shortest || strings.Trim(v, v[:1]+"-_") == "" {
		return true
	}
	lower := strings.ToLower(v)
	if strings.Contains(lower, "xxxx") || strings.Contains(lower, "***") || strings.Contains(lower, "...") {
		return true
	}
	for _, mark := range [...]string{"your", "example", "placeholder", "changeme", "change_me", "change-me", "replace", "redacted", "dummy",
		"insert"} {
		if strings.Contains(lower, mark) {
			return true
		}
	}
	// MY_API_KEY and "password" name the secret, and local servers take any word.
	wordsOnly := !strings.ContainsAny(v, "0123456789")
	return wordsOnly && (Name(v) || strings.HasSuffix(lower, "here")) ||
		slices.Contains([]string{
			"todo", "test", "fake", "sample", "empty", "unused", "local", "ollama", "lmstudio", "lm-studio", "not-needed", "no-key",
			"sk-xxx", "anything",
		}, lower)
}
