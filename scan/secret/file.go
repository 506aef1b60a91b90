package secret

import (
	"path"
	"slices"
	"strings"
)

// Format is how a file holds its secrets.
type Format int

// The formats.
const (
	// Other is code, prose or anything else, of which every byte counts.
	Other Format = iota
	// Dotenv is lines of NAME=value.
	Dotenv
	// TrackedDotenv is one that the project shares, of which comments and layout count too.
	TrackedDotenv
	// Settings is JSON, YAML, TOML, INI or the like.
	Settings
	// Local is code or prose that is named for settings or secrets, such as config.py.
	Local
	// Netrc is words, of which the one after "password" is one. Pgpass is lines of five fields that end in one.
	Netrc
	Pgpass
	// Password is a file that is named for the one password that it holds.
	Password
)

// FormatOf goes by a file's slash-separated name.
func FormatOf(name string) Format {
	base := strings.ToLower(path.Base(name))
	switch ext := path.Ext(base); {
	case base == ".netrc" || base == "_netrc":
		return Netrc
	case base == ".pgpass" || base == "pgpass.conf":
		return Pgpass
	case (ext == "" || ext == ".txt" || ext == base) && PasswordName(strings.TrimSuffix(base, ".txt")):
		return Password
	case (isProgram(base) || ext == ".md" || ext == ".txt" || ext == "") && namedForSettings(base):
		return Local
	case isProgram(base) || slices.Contains([]string{".md", ".example", ".sample", ".template", ".dist"}, ext):
		return Other
	case slices.Contains([]string{".json", ".jsonc", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".cnf", ".conf", ".properties", ".npmrc",
		".pypirc", ".xml", ".code-workspace"}, ext):
		return Settings
	case strings.HasPrefix(base, ".env") || ext == ".env" || base == ".dev.vars" || base == ".flaskenv" || base == ".secrets":
		return Dotenv
	default:
		return Other
	}
}

func namedForSettings(base string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(base, func(r rune) bool { return strings.ContainsRune("._-", r) }), func(word string) bool {
		return slices.Contains([]string{"config", "settings", "local", "secret", "secrets", "credentials", "creds", "passwords"}, word)
	})
}

// File reports whether a file's name says that it is there to hold secrets, so that none of its text may be shown.
// That never holds for code.
func File(name string) bool {
	base := strings.ToLower(path.Base(name))
	word, _ := lastWord(strings.TrimSuffix(base, path.Ext(base)))
	first, _, _ := strings.Cut(strings.TrimPrefix(base, "."), ".")
	isStore := func(word string) bool {
		return slices.Contains([]string{"secret", "secrets", "credential", "credentials", "creds", "passwords", "auth", "token"}, word)
	}
	switch FormatOf(name) {
	case Dotenv:
		return base != ".envrc" // a shell runs it
	case Netrc, Pgpass:
		return true
	case Settings:
		return isStore(word) || isStore(first) || slices.Contains([]string{"opencode", "mcp", "env", "npmrc", "pypirc"}, first)
	default:
		return slices.Contains([]string{".pem", ".key"}, path.Ext(base)) || !isProgram(base) && strings.HasPrefix(base, "opencode.json")
	}
}

// StripFile returns the text to hash for a file whose digest would otherwise confirm a guess.
func StripFile(format Format, text string) string {
	switch format {
	case Dotenv:
		return stripDotenv(text)
	case Settings, Local:
		return stripPasswords(format, text)
	case TrackedDotenv:
		if stripped := stripPasswords(format, text); stripped != text && onlyAssigns(text) {
			return strings.ReplaceAll(stripped, "\r\n", "\n") // git may convert each of its line ends
		}
		return text
	case Netrc, Pgpass, Password:
		return replace(text, positionalPasswords(format, text))
	default:
		return text
	}
}

func stripPasswords(format Format, text string) string {
	f := finder{text: text}
	f.embedded()
	f.labelled()
	return replace(text, slices.DeleteFunc(f.spans, func(s span) bool {
		return !s.password || format != Settings && needsReview(text[s.start:s.end]) || format == Local && (s.variable || isAssignedName(text, s))
	}))
}

// onlyAssigns reports whether a shell would find nothing but assignments in a dotenv file. In "PASSWORD= word" it runs the word.
func onlyAssigns(text string) bool {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimPrefix(strings.TrimSpace(line), "export ")
		sign := skip(line, 0, isNameByte)
		if line != "" && line[0] != '#' && (sign == 0 || at(line, sign) != '=' || isBlank(at(line, sign+1))) {
			return false
		}
	}
	return true
}

// isAssignedName holds for the bare word in "password = other", which in code is a variable.
func isAssignedName(text string, s span) bool { return strings.HasSuffix(text[:s.start], "= ") }

// positionalPasswords finds those that only their place in a file marks.
func positionalPasswords(format Format, text string) (spans []span) {
	isPassword := format == Password && len(strings.Fields(text)) == 1 && !needsReview(strings.TrimSpace(text))
	for start := skip(text, 0, isSpace); start < len(text); {
		end := skip(text, start, func(c byte) bool { return !isSpace(c) })
		if fields := strings.SplitN(text[start:end], ":", 5); format == Pgpass && len(fields) == 5 {
			spans = append(spans, span{start: end - len(fields[4]), end: end})
		} else if isPassword {
			spans = append(spans, span{start: start, end: end})
		}
		isPassword, start = format == Netrc && text[start:end] == "password", skip(text, end, isSpace)
	}
	return spans
}

// stripDotenv writes each entry on a line, in order, without comments and secrets. A line that is no entry stays, as a shell may run it.
func stripDotenv(text string) string {
	var out strings.Builder
	rest := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\ufeff"))
	for {
		if rest = rest[skip(rest, 0, isSpace):]; rest == "" {
			return out.String()
		}
		line, after, _ := strings.Cut(rest, "\n")
		start := skip(line, len(line)-len(strings.TrimPrefix(line, "export ")), isBlank)
		name := line[start:skip(line, start, isNameByte)]
		sign := skip(line, start+len(name), isBlank)
		switch {
		case line[0] == '#':
		case name != "" && (at(line, sign) == '=' || at(line, sign) == ':' && isBlank(at(line, sign+1))):
			var value string
			value, after = dotenvValue(name, rest[sign+1:])
			out.WriteString(name + "=" + value + "\n")
		default:
			stripped, _ := Strip("", line)
			out.WriteString(stripped + "\n")
		}
		rest = after
	}
}

// dotenvValue strips the value at the start of text, and returns what follows it.
func dotenvValue(name, text string) (value, rest string) {
	text = text[skip(text, 0, isBlank):]
	if quote := at(text, 0); isQuote(quote) {
		end := 1
		for ; end < len(text) && text[end] != quote; end++ {
			if text[end] == '\\' && quote == '"' {
				end++
			}
		}
		// Readers differ on a quote that does not end its line, so that one is taken as part of a bare value.
		if next := at(text, skip(text, end+1, isBlank)); end < len(text) && (next == 0 || next == '\n' || next == '#') {
			if value, _ = Strip(name, strings.ReplaceAll(text[1:end], "\n", `\n`)); value != hidden {
				value = string(quote) + value + string(quote)
			}
			return value, text[end+1:]
		}
	}
	value, rest, _ = strings.Cut(text, "\n")
	value, _, _ = strings.Cut(strings.ReplaceAll(value, "\t#", " #"), " #")
	value = strings.TrimRight(value, " \t")
	end := len(value)
	if strings.ContainsAny(value, " \t") {
		end = beforeCommand(value)
	}
	own, _ := Strip(name, value[:end])
	command, _ := Strip("", value[end:])
	return own + command, rest
}
