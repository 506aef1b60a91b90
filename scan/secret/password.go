package secret

import (
	"slices"
	"strings"
)

// surroundings say who reads a password, and so what in it could be more than a password.
type surroundings int

const (
	alone      surroundings = iota // the whole value of a variable or an option, which no shell reads
	inArgument                     // one word of a command line, which a wrapper such as cmd /c may hand to a shell
	inText                         // part of a script or of code
)

// password records text[start:end], which a name marks as a password, unless it only says where the password comes from.
func (f *finder) password(start, end int, where surroundings, inert bool) {
	if start >= end {
		return
	}
	v := f.text[start:end]
	if isBoolean(v) || isReference(v, where) || v == hidden || strings.Contains(v, "://") || strings.ContainsAny(v, "\r\n") {
		return
	}
	if where != alone {
		if v[0] == '-' && v == strings.ToLower(v) && skip(v, 0, isNameByte) == len(v) || isCall(v) {
			return
		}
		end = start + beforeCommand(v)
	}
	f.spans = append(f.spans, span{start: start, end: end, inert: inert, password: true, doubtful: setting(v) || isPath(v)})
}

// passwordAt finds the end of a password that starts at i, in quotes or bare.
func (f *finder) passwordAt(i int, inert bool) {
	s := f.text
	open := skipQuote(s, i)
	if open == i {
		end := f.read(i, isBare)
		end = i + len(strings.TrimRight(s[i:end], "]}"))
		if before := len(f.spans); at(s, end) != '(' && !strings.HasPrefix(s[end:], "]]") {
			if f.password(i, end, inText, inert); len(f.spans) > before {
				f.spans[before].variable = isVariable(s, i, end)
			}
		}
		return
	}
	if closesString(s, i) {
		return
	}
	quote, nested, escaped := s[open-1], open-i > 1, false
	end := f.read(open, func(c byte) bool {
		inside := c != '\n' && (escaped || c != quote) && (c != '\\' || !nested)
		escaped = c == '\\' && !escaped
		return inside
	})
	where := inText
	if quote == '\'' {
		where = inArgument // nothing is expanded
	}
	if skipQuote(s, end) > end && !isBlank(at(s, open)) && at(s, open) != ')' && at(s, open) != ',' {
		f.password(open, end, where, inert)
	}
}

// closesString reports whether the quote at i ends a string that opened shortly before, as in echo "Password: ".
func closesString(s string, i int) bool {
	const farthest = 200
	line := s[max(0, i-farthest):i]
	start := strings.LastIndexByte(line, '\n') + 1
	if !isQuote(s[i]) || start == 0 && i > farthest {
		return false
	}
	return (strings.Count(line[start:], s[i:i+1])-strings.Count(line[start:], `\`+s[i:i+1]))%2 == 1 && !isAlnum(at(s, i+1))
}

// isBare reports whether c can be part of a password that has no quotes around it.
func isBare(c byte) bool { return !isSpace(c) && strings.IndexByte("\"'`\\;&|<>(),", c) < 0 }

// isVariable reports whether the bare word s[start:end] reads as code, as in connect(password=args.secret).
func isVariable(s string, start, end int) bool {
	v := s[start:end]
	first, _, dotted := strings.Cut(v, ".")
	switch {
	case isDigit(v[0]) || skip(v, 0, func(c byte) bool { return isAlnum(c) || strings.IndexByte("_.[]", c) >= 0 }) < len(v):
		return false
	case strings.Contains(v, "[") || dotted && slices.Contains([]string{"process", "os", "env", "self", "this", "args", "config"}, first):
		return true
	}
	inCall := strings.IndexByte(",)]", at(s, end)) >= 0
	return !hasDigit(v) && inCall || dotted && (inCall || Name(v) || strings.HasSuffix(s[:start], "= "))
}

// isReference reports whether v holds a variable, a file's name in braces, a command's output or a blank to fill in.
func isReference(v string, where surroundings) bool {
	for _, pair := range [...][2]string{{"{env:", "}"}, {"{file:", "}"}, {"${", "}"}, {"$(", ")"}, {"{{", "}}"}, {"`", "`"}} {
		if _, rest, ok := strings.Cut(v, pair[0]); ok && (strings.Contains(rest, pair[1]) || where == inText && pair[0] != "`") {
			return true
		}
	}
	isIdentifier := func(name string) bool {
		return name != "" && skip(name, 0, func(c byte) bool { return isAlnum(c) || c == '_' }) == len(name)
	}
	switch first, last := v[0], v[len(v)-1]; {
	case first == '$':
		return v == "$" || isIdentifier(v[1:]) && (v == strings.ToUpper(v) || Name(v) || where == inText && !hasDigit(v)) ||
			strings.HasPrefix(v, "$env:")
	case first == '%' && last == '%':
		return len(v) > 2 && isIdentifier(v[1:len(v)-1])
	default:
		return (first == '<' && last == '>' || first == '{' && last == '}') && !hasDigit(v) || first == '{' && where == inText && Name(v)
	}
}

func isPath(v string) bool {
	return slices.ContainsFunc([]string{"/", "./", "../", "~/"}, func(start string) bool { return strings.HasPrefix(v, start) })
}
