package imports

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

const space = " \t\r\n"

// unseenRequests finds the ways to load a file by a literal name that esbuild does not count as imports:
// a require made by createRequire, the resolve functions, a worker, and a path built from the module's own.
// computed is the first line on which such a require is given anything else, or 0.
func unseenRequests(source []byte) (found []request, computed int) {
	add := func(specifier string) { found = append(found, request{specifier: specifier}) }
	callees := []string{"require.resolve", "import.meta.resolve", "import.meta.require", "require.main.require", "new Worker"}
	var requires []string
	firstComputed := -1
	noteComputed := func(after []byte) {
		if at := len(source) - len(after); firstComputed < 0 || at < firstComputed {
			firstComputed = at
		}
	}
	for before, after := range occurrences(source, "createRequire(") {
		if _, call, ok := bytes.Cut(after[:min(len(after), 300)], []byte(")")); ok {
			if specifier, _, ok := literalAfter(call, "("); ok {
				add(specifier)
			} else if bytes.HasPrefix(call, []byte("(")) {
				noteComputed(after)
			}
		}
		const mostNames = 8 // each is another pass over the file
		switch name := assignedName(before); {
		case name == "" || slices.Contains(requires, name):
		case len(requires) == mostNames:
			noteComputed(after)
		default:
			requires, callees = append(requires, name), append(callees, name, name+".resolve")
		}
	}
	for _, callee := range callees {
		isRequire := callee == "import.meta.require" || slices.Contains(requires, callee)
		for before, after := range occurrences(source, callee) {
			specifier, rest, ok := literalAfter(after, "(")
			if ok {
				add(specifier)
			}
			isCall := bytes.HasPrefix(after, []byte("(")) && !bytes.HasPrefix(after, []byte("()")) && !bytes.HasSuffix(before, []byte("."))
			if isRequire && isCall && (!ok || bytes.HasPrefix(bytes.TrimLeft(rest, space), []byte("+"))) {
				noteComputed(after)
			}
		}
	}
	for _, after := range occurrences(source, "register(") { // Node's hooks, which come with the URL to resolve them from
		specifier, rest, ok := literalAfter(after, "")
		if rest = bytes.TrimLeft(rest, ","+space); ok &&
			(bytes.HasPrefix(rest, []byte("import.meta.url")) || bytes.HasPrefix(rest, []byte("pathToFileURL"))) {
			add(specifier)
		}
	}
	for _, after := range occurrences(source, "new URL") {
		path, rest, ok := literalAfter(after, "(")
		if ok && bytes.HasPrefix(bytes.TrimLeft(rest, ","+space), []byte("import.meta.url")) && !strings.HasSuffix(path, "/") &&
			!strings.HasSuffix(path, ".") {
			add("./" + path)
		}
	}
	for _, folder := range []string{"__dirname", "import.meta.dirname", "import.meta.dir"} {
		for _, after := range occurrences(source, folder) {
			segments := []string{"."}
			for segment, rest, ok := literalAfter(after, ","); ok; segment, rest, ok = literalAfter(rest, ",") {
				segments = append(segments, segment)
			}
			if path := strings.Join(segments, "/"); IsCode(path) {
				add(path)
			}
		}
	}
	if firstComputed >= 0 {
		computed = bytes.Count(source[:firstComputed], []byte("\n")) + 1
	}
	return found, computed
}

// occurrences yields the text before and after each use of a word that is not on a comment line.
func occurrences(source []byte, word string) iter.Seq2[[]byte, []byte] {
	return func(yield func(before, after []byte) bool) {
		for at := 0; ; {
			i := bytes.Index(source[at:], []byte(word))
			if i < 0 {
				return
			}
			before := source[max(0, at+i-200) : at+i]
			at += i + len(word)
			line := bytes.TrimLeft(before[bytes.LastIndexByte(before, '\n')+1:], space)
			comment := bytes.HasPrefix(line, []byte("//")) || bytes.HasPrefix(line, []byte("* "))
			if !comment && (len(before) == 0 || !isNameByte(before[len(before)-1])) && !yield(before, source[at:]) {
				return
			}
		}
	}
}

// literalAfter reads a separator and then a string literal with nothing computed in it.
func literalAfter(text []byte, separator string) (literal string, rest []byte, ok bool) {
	text, ok = bytes.CutPrefix(bytes.TrimLeft(text, space), []byte(separator))
	if text = bytes.TrimLeft(text, space); !ok || len(text) == 0 || !strings.ContainsRune("\"'`", rune(text[0])) {
		return "", nil, false
	}
	const longest = 1024
	end := bytes.IndexByte(text[1:min(len(text), longest)], text[0]) + 1
	if end <= 1 || bytes.Contains(text[:end], []byte("${")) {
		return "", nil, false
	}
	return string(text[1:end]), text[end+1:], true
}

// assignedName is the x of a text that ends in "x = " or "x = module.".
func assignedName(before []byte) string {
	isName := func(r rune) bool { return r < 0x80 && isNameByte(byte(r)) }
	before = bytes.TrimRightFunc(before, func(r rune) bool { return r == '.' || isName(r) })
	before, ok := bytes.CutSuffix(bytes.TrimRight(before, space), []byte("="))
	before = bytes.TrimRight(before, space)
	if !ok {
		return ""
	}
	return string(before[len(bytes.TrimRightFunc(before, isName)):])
}

func isNameByte(c byte) bool {
	return c == '_' || c == '$' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}
