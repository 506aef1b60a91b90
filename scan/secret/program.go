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
			return userAndPassword.afterUser(args[i], start)
		} else if holder == i {
			return start
		} else if !option.login {
			option = passwordOption{} // in sshpass -p a ssh -p 22, the second is a port
		}
	}
	if !option.glued && i >= 3 && followsUser(args[i-3], args[i-2], args[i-1], args[i]) {
		return 0
	}
	return -1
}

// followsUser holds for the last four words of "any -u me -p word". Elsewhere, -p is more often a port, a package or a profile.
func followsUser(flag, user, option, value string) bool {
	return option == "-p" && (flag == "-u" || flag == "--user" || flag == "--username") && isLogin(user, value) && !locator(value)
}

// programPasswords finds the same passwords in shell text, or in the text of a list of arguments.
func (f *finder) programPasswords() {
	s, earlier, before := f.text, "", ""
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
		} else if word == "-p" && !option.glued && followsUser(earlier, before, word, f.nextWord(i)) {
			f.optionValue(i, false)
		}
		earlier, before = before, word
	}
}

// nextWord is the start of the word after the one that ends at i, in shell text or in a list.
func (f *finder) nextWord(i int) string {
	const longest = 128
	rest := strings.TrimLeft(f.text[i:min(len(f.text), i+longest)], " \t\\\"',")
	return rest[:skip(rest, 0, isBare)]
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
		f.loginAt(i, userAndPassword)
	} else {
		f.passwordAt(i, true)
	}
}
