package secret

import (
	"slices"
	"strings"
)

// strength says how surely a name holds a secret.
type strength int

const (
	plain     strength = iota
	ambiguous          // KEY, AUTH: only an opaque value is a secret
	likely             // TOKEN, AUTHORIZATION: the same for a digest, but a report hides any word
	certain            // API_KEY, CLIENT_SECRET: so is a word, but no path, host or package
	password           // PASSWORD, DB_PASS: so is whatever a person may type
)

// Name reports whether the name of an environment variable, header, flag, query
// parameter or provider option is one that holds a secret. The last word
// decides: API_KEY does, KEY_FILE and TOKEN_URL do not.
func Name(name string) bool { return nameStrength(name) != plain }

// PasswordName reports whether a name plainly means a password, so that its value is a secret whatever it looks like.
func PasswordName(name string) bool { return nameStrength(name) == password }

func nameStrength(name string) strength {
	const longestName = 128
	if len(name) > longestName {
		return plain
	}
	last, rest := lastWord(name)
	for slices.Contains([]string{"value", "b64", "base64", "hex", "prod", "dev", "test", "staging", "live", "v", "production", "local",
		"old", "new"}, last) && rest != "" {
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
			"without", "max", "min", "always", "mask", "hide", "redact",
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
		if slices.Contains([]string{"api", "access", "auth", "bearer", "refresh", "bot"}, before) {
			return certain
		}
		return likely
	case "secret":
		if slices.Contains([]string{
			"api", "app", "auth", "client", "consumer", "cookie", "jwt", "nextauth", "oauth", "session", "shared", "signing", "webhook",
		}, before) {
			return certain
		}
		return likely
	case "pwd":
		if before == "" {
			return ambiguous // the working directory, or ODBC's password
		}
		return password
	case "pass":
		if slices.Contains([]string{"first", "second", "single", "one", "two", "multi", "by", "must", "render"}, before) {
			return plain
		}
		return password
	case "pw", "passphrase", "passcode":
		return password
	case "phrase":
		if before == "pass" {
			return password
		}
	case "pat", "jwt", "bearer", "authorization", "cookie":
		return likely
	case "auth":
		if slices.Contains([]string{"redis", "rediscli", "valkey", "valkeycli", "keydb"}, before) { // their command that takes the password
			return password
		}
		return ambiguous
	case "authentication", "credential", "credentials", "creds", "secrets", "cookies", "sig", "signature", "session", "sessionid":
		return ambiguous
	}
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(last, suffix) })
	}
	switch {
	case endsIn("password", "passwd", "dbpass", "sshpass", "storepass", "keypass", "requirepass", "masterauth", "bindpw", "rootpw"):
		return password
	case endsIn("apikey", "accesskey", "secretkey", "privatekey", "authkey", "authtoken", "clientsecret"):
		return certain
	case endsIn("secret", "token"):
		return likely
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
