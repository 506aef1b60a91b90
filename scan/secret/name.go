package secret

import (
	"slices"
	"strings"
)

// strength says how surely a name holds a secret.
type strength int

const (
	plain     strength = iota
	ambiguous          // KEY, AUTH: only a value that looks generated is a secret
	certain            // PASSWORD, API_KEY
)

// Name reports whether the name of an environment variable, header, flag, query
// parameter or provider option is one that holds a secret. The last word
// decides: API_KEY does, KEY_FILE and TOKEN_URL do not.
func Name(name string) bool { return nameStrength(name) != plain }

func nameStrength(name string) strength {
	const longestName = 128
	if len(name) > longestName {
		return plain
	}
	last, rest := lastWord(name)
	for slices.Contains([]string{"value", "b64", "base64", "hex", "prod", "dev", "test", "staging", "live", "v"}, last) && rest != "" {
		last, rest = lastWord(rest)
	}
	before, _ := lastWord(rest)
	found := wordStrength(last, before)
	for parts := rest; found != plain && parts != ""; {
		var word string
		word, parts = lastWord(parts)
		// --no-password and USE_TOKEN are switches, and what follows one is not its value.
		if slices.Contains([]string{
			"no", "use", "skip", "disable", "enable", "require", "allow", "ask", "prompt", "show", "print", "has", "is", "with",
			"without", "max", "min",
		}, word) {
			return plain
		}
	}
	return found
}

func wordStrength(last, before string) strength {
	switch last {
	case "key", "keys":
		switch {
		case slices.Contains([]string{
			"api", "access", "secret", "private", "license", "licence", "auth", "client", "app", "application", "subscription",
			"master", "admin", "service", "role", "signing", "encryption", "account", "consumer",
		}, before):
			return certain
		case slices.Contains([]string{
			"public", "pub", "host", "sort", "cache", "project", "partition", "primary", "foreign", "idempotency", "object", "space",
			"issue", "hot", "routing", "row", "map", "ssh", "gpg",
		}, before):
			return plain
		}
		return ambiguous
	case "token":
		if slices.Contains([]string{"page", "next", "continuation", "stop", "eos", "bos", "pad", "start", "end", "per"}, before) {
			return plain
		}
		return certain
	case "pwd":
		if before == "" {
			return ambiguous // the working directory, or ODBC's password
		}
		return certain
	case "pass", "pw", "pat", "jwt", "bearer", "authorization", "passphrase", "passcode", "apikey", "cookie":
		return certain
	case "auth", "authentication", "credential", "credentials", "creds", "secrets", "cookies", "sig", "signature", "session", "sessionid":
		return ambiguous
	}
	for _, suffix := range [...]string{"password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey",
		"authkey"} {
		if strings.HasSuffix(last, suffix) {
			return certain
		}
	}
	return plain
}

// lastWord splits off the last word of a snake, kebab or camel case name, in lower case.
func lastWord(name string) (word, rest string) {
	end := len(name)
	for end > 0 && !isLetter(name[end-1]) {
		end--
	}
	start := end
	for start > 0 && isLower(name[start-1]) {
		start--
	}
	if start == end {
		for start > 0 && isUpper(name[start-1]) {
			start--
		}
	} else if start > 0 && isUpper(name[start-1]) {
		start--
	}
	return strings.ToLower(name[start:end]), name[:start]
}
