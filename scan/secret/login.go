package secret

import (
	"slices"
	"strings"
)

// login is a value that holds a user and a password. The zero login is none.
type login struct {
	separator byte
	// vague says that the name may as well hold a method and its setting, as in --auth oauth:google.
	vague bool
}

var userAndPassword = login{separator: ':'}

// loginOf goes by the name that holds a value.
func loginOf(name string) login {
	last, rest := lastWord(name)
	switch before, _ := lastWord(rest); {
	case last == "auth" && before == "basic":
		return userAndPassword
	case strings.EqualFold(name, "NEO4J_AUTH"):
		return login{separator: '/'}
	case slices.Contains([]string{"auth", "authentication", "credential", "credentials", "creds"}, last) && Name(name):
		return login{separator: ':', vague: true}
	}
	return login{}
}

// afterUser steps over the "user:" at i, or gives -1.
func (l login) afterUser(s string, i int) int {
	const longest = 128
	head := s[i:min(len(s), i+longest)]
	end := skip(head, 0, func(c byte) bool { return isNameByte(c) || strings.IndexByte(`@+$\`, c) >= 0 })
	if strings.HasPrefix(head, "{env:") || strings.HasPrefix(head, "${") {
		end = strings.IndexByte(head, '}') + 1
	}
	if l.separator == 0 || at(head, end) != l.separator || at(head, end+1) == '/' ||
		l.vague && !isLogin(head[:end], head[end+1:skip(head, end+1, isBare)]) {
		return -1
	}
	return i + end + 1
}

// isLogin reports whether two words, which no name plainly calls a user and a password, read as nothing else.
func isLogin(user, password string) bool {
	isMethod := setting(user) || slices.Contains(strings.Fields("oidc saml sso jwt ldap token key apikey mode type method provider plugin "+
		"module profile role scope group org team cmd exec command vault npm jsr github gitlab google aws azure gcp "+
		"entra okta auth0 secretsmanager ssm"), strings.ToLower(user))
	isPort := func(word string) bool { return len(word) <= len("65535") && skip(word, 0, isDigit) == len(word) }
	from, to, _ := strings.Cut(password, "-")
	isChoice := slices.Contains(strings.Fields("dev development local ci qa stage staging preview prod production http https tcp udp"),
		strings.ToLower(password))
	return user != "" && user[0] != '-' && !isMethod && !isProgram(user) && !strings.ContainsAny(user, ":/") &&
		(!isPort(from) || !isPort(to)) && !isChoice && !setting(password) && !isProgram(password) &&
		!strings.ContainsAny(password, ":/=") && password[0] != '-'
}

// loginAt finds the password of the login, quoted or bare, that starts at i.
func (f *finder) loginAt(i int, l login) {
	s, open := f.text, skipQuote(f.text, i)
	switch start := l.afterUser(s, open); {
	case start < 0:
	case open == i:
		f.passwordAt(start, true)
	default:
		f.password(start, f.read(start, func(c byte) bool { return c != s[open-1] && c != '\\' && c != '\n' }), inText, true)
	}
}

// dataSource finds the password in the user:password@tcp(host) of Go's MySQL driver, given the place of the "@".
func (f *finder) dataSource(end int) {
	const longest = 128
	start := end
	for start > max(0, end-longest) && !isSpace(f.text[start-1]) && !isQuote(f.text[start-1]) && f.text[start-1] != '=' {
		start--
	}
	if start = userAndPassword.afterUser(f.text, start); start >= 0 {
		f.password(start, end, inText, true)
	}
}

// accountPassword finds the one that an SQL statement sets, given the word at text[start:end]: IDENTIFIED BY 'a', PASSWORD 'a'.
func (f *finder) accountPassword(start, end int) {
	const farthest = 128
	s := f.text
	before := strings.ToUpper(s[max(0, start-farthest):start])
	if s[start:end] != "IDENTIFIED" && !slices.ContainsFunc([]string{"CREATE USER ", "ALTER USER ", "CREATE ROLE ", "ALTER ROLE ", "GRANT "},
		func(statement string) bool { return strings.Contains(before, statement) }) {
		return
	}
	next := func() string {
		start = skip(s, end, isBlank)
		end = skip(s, start, isNameByte)
		return strings.ToUpper(s[start:end])
	}
	word := strings.ToUpper(s[start:end])
	if word == "IDENTIFIED" {
		if word = next(); word == "WITH" { // and a plugin's name
			next()
			word = next()
		}
	}
	if value := skip(s, end, isBlank); (word == "BY" || word == "PASSWORD") && value > end && skipQuote(s, value) > value {
		f.passwordAt(value, true)
	}
}
