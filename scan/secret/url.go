package secret

import (
	"slices"
	"strings"
)

// Origin cuts a URL down to its scheme, host and port. It leaves references as they are written.
func Origin(url string) string {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok || strings.ContainsAny(scheme, " /?=") {
		if strings.HasPrefix(url, "{env:") && strings.Contains(url, "}") {
			return url[:strings.Index(url, "}")+1]
		}
		return ""
	}
	// A password may hold any character, so with an "@" further on the host is not known for sure.
	end := strings.IndexAny(rest+"/", `/?#\ `)
	host := rest[strings.LastIndex(rest[:end], "@")+1 : end]
	if _, last, _ := credentials(rest[:skip(rest, 0, isURLByte)]); last > end {
		host = "…"
	}
	return strings.ToLower(scheme) + "://" + Mask(host)
}

// Spec is a package's spec, an image's name or a URL as the lock and the reports hold it: with no credentials, no query
// and no key in its path.
func Spec(spec string) string {
	if before, address, ok := strings.Cut(spec, "://"); ok {
		if _, end, _ := credentials(address); end > 0 && address[:end] != "git" {
			address = address[end+1:]
		}
		address, ref, hasRef := strings.Cut(address, "#")
		address, _, _ = strings.Cut(address, "?")
		spec = before + "://" + address
		if hasRef {
			spec += "#" + ref
		}
	}
	for _, shortcut := range []string{"github:", "gitlab:", "bitbucket:", "gist:"} {
		if before, address, ok := strings.Cut(spec, shortcut); ok && (before == "" || strings.HasSuffix(before, "@")) {
			repository, _, _ := strings.Cut(address, "#")
			spec = before + shortcut + address[strings.LastIndexByte(repository, '@')+1:]
		}
	}
	return Mask(spec)
}

// credentials returns the colon before the password, and the "@" that ends the credentials, in what follows "://".
// Each is -1 if there is none. People paste passwords unescaped, so one may hold "/", "?" and "#".
// sure is false if a parser may find the host elsewhere, as in example.com:1#@other.example.
func credentials(address string) (colon, end int, sure bool) {
	authority := address[:strings.IndexAny(address+"/", "/?#")]
	for colon < len(authority) && (authority[colon] != ':' || strings.HasSuffix(authority[:colon], "{env") ||
		strings.HasSuffix(authority[:colon], "{file")) {
		colon++
	}
	if end = strings.LastIndexByte(authority, '@'); end >= 0 {
		if colon > end {
			colon = -1
		}
		return colon, end, true
	}
	end = strings.IndexByte(address, '@')
	if colon == len(authority) || end < 0 || address[0] == '[' {
		return -1, -1, false
	}
	// What follows the colon may be a port, or the path of git's short form, and the "@" that of a scope or a version.
	user, port := authority[:colon], authority[colon+1:]
	isPort := skip(port, 0, isDigit) == len(port) || port[0] == '$' || port[0] == '{'
	host := address[end+1 : skip(address, end+1, isNameByte)]
	if isPort && (address[end-1] == '/' || strings.Contains(user, ".") || user == "localhost" || !strings.Contains(host, ".") ||
		!isLetter(host[0])) {
		return -1, -1, false
	}
	return colon, end, !isPort
}

func isURLByte(c byte) bool { return !isSpace(c) && !isQuote(c) && c != '\\' }

// userinfo finds the password of the URL whose authority starts at i.
func (f *finder) userinfo(i int) {
	const longest = 2048
	address, _, _ := strings.Cut(f.text[i:min(len(f.text), i+longest)], "://")
	address = address[:skip(address, 0, isURLByte)]
	colon, end, sure := credentials(address)
	if end < 0 {
		return
	}
	if colon < 0 { // a token may stand alone, in the user's place
		if user := address[:end]; (generated(user) || keyLike(user)) && skip(user, 0, isNameByte) == end && !locator(user) {
			f.spans = append(f.spans, span{start: i, end: i + end, inert: true})
		}
		return
	}
	if user := address[:colon]; keyLike(user) && !locator(user) {
		f.spans = append(f.spans, span{start: i, end: i + colon, doubtful: true, inURL: true})
	}
	v, start := address[colon+1:end], i+colon+1
	if v == "" || v == hidden || isReference(v, inText) || isCall(v) {
		return
	}
	// Parsers disagree on where the host starts after a second "@".
	v = v[:beforeCommand(v)]
	if first, rest, _ := strings.Cut(v, "@"); strings.Contains(rest, ".") {
		f.spans = append(f.spans, span{start: start, end: start + len(v)})
		v = first
	}
	f.spans = append(f.spans, span{start: start, end: start + len(v), inert: sure, password: sure})
}

// urlKeys finds the keys in the path and the query of the URL whose authority starts at i, as a webhook's or a private registry's.
func (f *finder) urlKeys(i int) {
	s := f.text
	if i < f.urlEnd {
		return
	}
	f.urlEnd = skip(s, i, func(c byte) bool { return isURLByte(c) && strings.IndexByte("`<>()|;,", c) < 0 })
	address := s[:f.urlEnd]
	path := skip(address, i, func(c byte) bool { return c != '/' && c != '?' })
	host := "." + s[i+strings.LastIndexByte(s[i:path], '@')+1:path]
	// There a long id names public code, and a reviewer must see which.
	if slices.ContainsFunc([]string{".github.com", ".githubusercontent.com", ".gitlab.com", ".bitbucket.org", ".pythonhosted.org"},
		func(public string) bool { return strings.HasSuffix(host, public) }) {
		path = skip(address, path, func(c byte) bool { return c != '?' })
	}
	for start, previous := path, ""; start < len(address); start++ {
		end := skip(address, start, func(c byte) bool { return c != '.' && isNameByte(c) || c == '+' || c == '%' })
		part := address[start:end]
		if keyLike(part) && !strings.Contains(part, "%2") && !isRevision(part, previous, at(s, start-1)) {
			f.spans = append(f.spans, span{start: start, end: end, doubtful: true, inURL: true})
		}
		start, previous = end, part
	}
}

// isRevision reports whether a part of a URL is a commit or a checksum, going by the part and the byte before it.
func isRevision(part, previous string, separator byte) bool {
	return (len(part) == 40 || len(part) == 64) && isHex(part) && (separator == '#' || separator == '@' ||
		slices.Contains([]string{"archive", "tarball", "commit", "commits", "tree", "blob", "raw", "gz", "sha256", "ref"}, previous))
}
