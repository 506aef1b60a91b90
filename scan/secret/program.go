package secret

import (
	"slices"
	"strings"
)

// passwordOption is how a program takes a password under a name that does not say so.
type passwordOption struct {
	names []string
	// glued says that a value after a blank is not the option's, and login that the value is user:password.
	glued, login bool
}

// passwordOptionOf goes by a word of a command line and the one before it. It has no names unless that word is such a program.
func passwordOptionOf(before, word string) passwordOption {
	if strings.HasPrefix(before, "-") && before != "--" && before != "-c" { // as in --driver mysql
		return passwordOption{}
	}
	switch strings.TrimSuffix(word, ".exe") {
	case "curl":
		return passwordOption{names: []string{"-u", "--user", "-U", "--proxy-user"}, login: true}
	case "mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump":
		return passwordOption{names: []string{"-p"}, glued: true}
	case "sshpass", "mongosh", "mongodump", "cypher-shell":
		return passwordOption{names: []string{"-p"}}
	case "login":
		if slices.Contains([]string{"docker", "podman", "az", "oc", "registry"}, before) {
			return passwordOption{names: []string{"-p"}}
		}
	case "redis-cli", "valkey-cli":
		return passwordOption{names: []string{"-a"}}
	case "sqlcmd", "bcp":
		return passwordOption{names: []string{"-P"}}
	}
	return passwordOption{}
}

// valueIn gives where in a word the option's value starts, or -1. That is the word's end if the value is the next word.
func (o passwordOption) valueIn(word string) int {
	for _, name := range o.names {
		if word == name && !o.glued || len(name) == len("-p") && len(word) > len(name) && strings.HasPrefix(word, name) {
			return len(name)
		}
	}
	return -1
}

// PasswordInArgument gives the offset in args[i] at which the program's own option has a password start, or -1.
func PasswordInArgument(args []string, i int) int {
	const farthest = 32
	var option passwordOption
	for n := max(0, i-farthest); n <= i; n++ {
		start, holder := option.valueIn(args[n]), n
		if start < 0 {
			if next := passwordOptionOf(args[max(0, n-1)], args[n][strings.LastIndexAny(args[n], `/\`)+1:]); next.names != nil {
				option = next
			}
			continue
		} else if start == len(args[n]) {
			start, holder = 0, n+1
		}
		if holder == i && option.login {
			return afterUser(args[i], start, ':')
		} else if holder == i {
			return start
		} else if !option.login {
			option = passwordOption{} // in sshpass -p a ssh -p 22, the second is a port
		}
	}
	return -1
}

// afterUser steps over the "user:" at i, or gives -1.
func afterUser(s string, i int, separator byte) int {
	const longest = 128
	user := s[i:min(len(s), i+longest)]
	end := skip(user, 0, func(c byte) bool { return isNameByte(c) || strings.IndexByte(`@+$\`, c) >= 0 })
	if strings.HasPrefix(user, "{env:") || strings.HasPrefix(user, "${") {
		end = strings.IndexByte(user, '}') + 1
	}
	if at(user, end) != separator || at(user, end+1) == '/' {
		return -1
	}
	return i + end + 1
}

// programPasswords finds the same passwords in shell text, or in the text of a list of arguments.
func (f *finder) programPasswords() {
	s, before := f.text, ""
	var option passwordOption
	for i := 0; i < len(s); {
		if !isNameByte(s[i]) {
			goesOn := strings.IndexByte(`\,`, at(s, i-1)) >= 0
			if strings.IndexByte(";|&]", s[i]) >= 0 && !isAlnum(at(s, i+1)) || (s[i] == '\n' || s[i] == '\r') && !goesOn && at(s, i-1) != '\r' {
				option, before = passwordOption{}, ""
			}
			i++
			continue
		}
		start := i
		i = skip(s, i, isNameByte)
		word := s[start:i]
		if next := passwordOptionOf(before, word); next.names != nil && (isBlank(at(s, i)) || isQuote(at(s, i))) {
			option = next
		} else if offset := option.valueIn(s[start:max(i, f.quoteOrSign(i))]); offset >= 0 {
			if f.optionValue(start+offset, option.login); !option.login {
				option = passwordOption{}
			}
		}
		before = word
	}
}

// quoteOrSign takes in the byte after a short option if that starts its value, as in -p'a b' and -p!a.
func (f *finder) quoteOrSign(i int) int {
	if c := at(f.text, i); c != 0 && at(f.text, i-2) == '-' && (isBare(c) || isQuote(c) && at(f.text, i-3) != c) {
		return i + 1
	}
	return i
}

// optionValue finds the password that follows an option's name, which ends at i.
func (f *finder) optionValue(i int, login bool) {
	s := f.text
	if comma := skipQuote(s, i); comma > i && at(s, comma) == ',' {
		i = skip(s, comma+1, isSpace)
	}
	if i = skip(s, i, isBlank); login {
		f.loginAt(i, ':')
	} else {
		f.passwordAt(i, true)
	}
}

// loginAt finds the password of the user:password, quoted or bare, that starts at i.
func (f *finder) loginAt(i int, separator byte) {
	s, open := f.text, skipQuote(f.text, i)
	switch start := afterUser(s, open, separator); {
	case start < 0:
	case open == i:
		f.passwordAt(start, true)
	default:
		f.password(start, f.read(start, func(c byte) bool { return c != s[open-1] && c != '\\' && c != '\n' }), inText, true)
	}
}

// loginSeparator is what parts user and password under a name that plainly holds both, or 0.
func loginSeparator(name string) byte {
	last, rest := lastWord(name)
	switch before, _ := lastWord(rest); {
	case last == "auth" && before == "basic":
		return ':'
	case strings.EqualFold(name, "NEO4J_AUTH"):
		return '/'
	}
	return 0
}

// dataSource finds the password in the user:password@tcp(host) of Go's MySQL driver, given the place of the "@".
func (f *finder) dataSource(end int) {
	const longest = 128
	start := end
	for start > max(0, end-longest) && !isSpace(f.text[start-1]) && !isQuote(f.text[start-1]) && f.text[start-1] != '=' {
		start--
	}
	if start = afterUser(f.text, start, ':'); start >= 0 {
		f.password(start, end, inText, true)
	}
}
