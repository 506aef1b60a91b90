package literal

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"integrity/scan/capability"
	"integrity/scan/shell"
)

const (
	unknown = shell.Unknown
	// listBreak parts the items of a list, and starts it. No path has it.
	listBreak = "\x00"
	// deepest bounds the nesting of an expression and of the variables that it uses, and longest its value.
	deepest, longest = 48, 1 << 16
)

// reader works out the strings and lists that JavaScript or Python builds from literals and from its own location.
type reader struct {
	capability.Tokens
	file, top string
	python    bool
	// closers has, for an opening bracket or a template's "${", the token that closes it.
	closers []int32
	// inBracket has, for each token, one more than the bracket around it.
	inBracket []int32
	// assigned has the tokens at which each name is given a value, and known the values at such tokens.
	// appended has those at which more is added to it, and uses all where it stands.
	assigned, appended, uses map[string][]int
	known                    map[int]string
	functions                []*function
	// choices are those made in this reading of a place, and readings counts its readings.
	choices  []choice
	readings int
	// aliases has the function behind each other name that the file gives to one that starts a process.
	aliases map[string]string
	// read has the files that an expression reads, while it is evaluated as code.
	read  *[]string
	depth int
	// work is what may still be spent, in tokens and bytes.
	work int
}

func newReader(tokens capability.Tokens, file, top string, python bool) *reader {
	r := &reader{Tokens: tokens, file: file, top: top, python: python, assigned: map[string][]int{}, known: map[int]string{}}
	r.closers, r.work = make([]int32, r.Len()), 16*longest+64*r.Len()
	r.aliases, r.appended, r.uses, r.inBracket = map[string]string{}, map[string][]int{}, map[string][]int{}, make([]int32, r.Len())
	var open []int
	for i := 0; i < r.Len(); i = r.Next(i) {
		text := r.Text(i)
		if last := len(open) - 1; last >= 0 && strings.IndexByte(")]}", text[0]) >= 0 {
			r.closers[open[last]], open = int32(i), open[:last]
		}
		if len(open) > 0 {
			r.inBracket[i] = int32(open[len(open)-1] + 1)
		}
		if text == "(" || text == "[" || text == "{" || r.OpensField(i) {
			r.closers[i], open = int32(r.Len()), append(open, i)
		}
		r.noteAssignment(i, r.enclosing(i))
	}
	r.findFunctions()
	return r
}

// enclosing is the bracket around a token, or -1.
func (r *reader) enclosing(i int) int { return int(r.inBracket[i]) - 1 }

// after is the token that follows a token, a bracket with all that is in it, or a template.
func (r *reader) after(i int) int {
	for r.OpensField(i) {
		i = r.end(i)
	}
	if i = r.end(i); i < r.Len() {
		return r.Next(i)
	}
	return i
}

// end is the token that closes the one at i, or i itself.
func (r *reader) end(i int) int {
	if i >= r.Len() {
		return i
	}
	return max(i, int(r.closers[i]))
}

// items gives the first token of each item between the bracket at i and its closer.
func (r *reader) items(open int) (starts []int) {
	fresh := true
	for i := open + 1; i < r.end(open) && r.spend(1); {
		if text := r.Text(i); text == "," {
			fresh = true
		} else if fresh && text != "\n" {
			starts, fresh = append(starts, i), false
		}
		i = r.after(i)
	}
	return starts
}

func (r *reader) spend(work int) bool {
	r.work -= work
	return r.work > 0
}

// value is that of the expression that starts at a token.
func (r *reader) value(i int) string {
	r.depth++
	defer func() { r.depth-- }()
	if r.depth > deepest || !r.spend(1) {
		return unknown
	}
	if result := r.branch(i); result < 0 {
		return unknown
	} else if result > i {
		return r.value(result)
	}
	value, i := r.term(i)
	for len(value) <= longest && r.spend(len(value)/16+1) {
		var right string
		switch operator := r.Text(i); {
		case operator == "+":
			if right, i = r.term(i + 1); strings.HasPrefix(value, listBreak) {
				value += listBreak
			}
			value += right
		case operator == "/" && r.python:
			right, i = r.term(i + 1)
			value = join(value, right)
		case operator == "or" || (operator == "|" || operator == "?") && r.Text(i+1) == operator:
			// What the user's own environment may put first is not the project's.
			if right, i = r.term(i + 3 - len(operator)); value == unknown {
				value = right
			}
		case operator == "%" && r.python && r.read == nil:
			return formatted(value, "%", "sdr")
		case operator == "?" || operator == "%" || operator == "=":
			return unknown
		default:
			return value
		}
	}
	return unknown
}

func (r *reader) values(open int) (values []string) {
	for _, i := range r.items(open) {
		values = append(values, r.value(i))
	}
	return values
}

func (r *reader) term(i int) (value string, next int) {
	for slices.Contains([]string{"await", "new", "...", "*", "\n"}, r.Text(i)) && r.spend(1) {
		i++
	}
	switch text := r.Text(i); {
	case r.IsString(i):
		value, next = r.Meaning(i), i+1
	case r.python && r.IsName(i) && r.IsString(i+1):
		value, next = r.prefixed(i), r.Next(i+1)
	case r.OpensField(i):
		value, next = r.template(i, false)
	case text == "[" || text == "(" && len(r.items(i)) > 1:
		value, next = listBreak+strings.Join(r.values(i), listBreak), r.end(i)+1
	case text == "(":
		value, next = r.value(i+1), r.end(i)+1
	case r.IsName(i):
		value, next = r.named(i)
	default:
		return unknown, r.end(i) + 1
	}
	return r.members(value, next)
}

// template reads one that computes. With escape, what is put in stays one word of shell text, as in Bun's $`...`.
func (r *reader) template(i int, escape bool) (string, int) {
	var text strings.Builder
	for ; r.OpensField(i) && text.Len() <= longest; i = r.end(i) {
		field := r.value(i + 1)
		if escape {
			field = strings.NewReplacer(" ", `\ `, "'", `\'`, `"`, `\"`, "$", `\$`, listBreak, " ").Replace(field)
		}
		text.WriteString(strings.TrimSuffix(r.Text(i)[1:], "${") + field)
	}
	if last := r.Text(i); len(last) > 1 && !r.OpensField(i) {
		return text.String() + last[1:len(last)-1], i + 1
	}
	return unknown, i + 1
}

// prefixed reads a Python string with a letter before it. Of an f-string's fields, only plain variables are known.
func (r *reader) prefixed(i int) string {
	rest := r.Meaning(i + 1)
	if !strings.ContainsAny(r.Text(i), "fF") {
		return rest
	}
	var text strings.Builder
	for rest != "" && text.Len() <= longest {
		before, field, found := strings.Cut(rest, "{")
		text.WriteString(before)
		if field, rest, _ = strings.Cut(field, "}"); found {
			text.WriteString(r.variable(field, i))
		}
	}
	return text.String()
}

// named reads a dotted name, and its call if it is that of a function on paths.
func (r *reader) named(i int) (string, int) {
	if value := r.variable(r.Text(i), i); value != unknown {
		return value, i + 1
	}
	dotted := r.Text(i)
	for ; (r.Text(i+1) == "." || r.Text(i+1) == "?.") && r.IsName(i+2) && len(dotted) < 64; i += 2 {
		dotted += "." + r.Text(i+2)
		switch dotted {
		case "import.meta.dir", "import.meta.dirname":
			return shell.Dir(r.file), i + 3
		case "import.meta.url", "import.meta.path", "import.meta.filename":
			return r.file, i + 3
		case "process.execPath":
			return "node", i + 3
		case "sys.executable":
			return "python", i + 3
		}
	}
	switch last := r.Text(i); {
	case r.Text(i+1) == "(":
		return r.call(last, i+1), r.end(i+1) + 1
	case last == "worktree":
		return r.top, i + 1
	case last == "directory":
		return ".", i + 1
	}
	return unknown, i + 1
}

func (r *reader) call(function string, open int) string {
	args := func() []string { return append(r.values(open), "", "") }
	switch function {
	case "join", "resolve", "Path", "PurePath":
		parts := args()
		if function == "join" && !r.python {
			return strings.Join(parts[:len(parts)-2], "/")
		}
		return join(parts...)
	case "dirname":
		return shell.Dir(args()[0])
	case "URL":
		parts := args()
		return join(shell.Dir(parts[1]), parts[0])
	case "fileURLToPath", "pathToFileURL", "fromFileUrl", "normalize", "realpathSync", "String", "abspath", "realpath", "normpath", "str",
		"fspath", "which", "quote", "list":
		return args()[0]
	case "readFileSync", "readFile", "readTextFile", "readTextFileSync", "file", "open":
		return r.readsFile(func() string { return args()[0] })
	case "compile":
		if r.read != nil && r.Text(open-2) != "." {
			return args()[0]
		}
	case "getenv":
		return cmp.Or(args()[1], unknown)
	case "get":
		if r.Text(open-3) == "environ" {
			return cmp.Or(args()[1], unknown)
		}
	case "split":
		if r.Text(open-3) == "shlex" {
			return listBreak + strings.Join([]string{"sh", "-c", args()[0]}, listBreak)
		}
	case "cwd", "getcwd":
		return "."
	case "homedir", "home":
		return "~"
	}
	return unknown
}

// members applies what follows a value, such as .parent or .pathname.
func (r *reader) members(value string, i int) (string, int) {
	for r.spend(1) {
		if r.Text(i) == "[" && (r.python || r.Line(i) == r.Line(i-1)) {
			value, i = unknown, r.end(i)+1
			continue
		} else if r.Text(i) != "." && r.Text(i) != "?." || !r.IsName(i+1) {
			return value, i
		}
		member, open := r.Text(i+1), i+2
		if i = open; r.Text(open) == "(" || r.Text(open) == "[" {
			i = r.end(open) + 1
		}
		switch member {
		case "pathname", "href", "toString", "resolve", "absolute", "as_posix", "trim":
		case "read", "text", "decode":
			if r.read == nil {
				value = unknown
			}
		case "read_text", "read_bytes":
			value = r.readsFile(func() string { return value })
		case "readFileSync", "readFile":
			value = r.call(member, open)
		case "parent":
			value = shell.Dir(value)
		case "parents":
			if n, err := strconv.Atoi(r.Text(open + 1)); err == nil && n < deepest {
				value = shell.Dir(value + strings.Repeat("/..", n))
			} else {
				value = unknown
			}
		case "split":
			if separator := r.values(open); len(separator) == 0 || separator[0] == " " {
				value = listBreak + strings.Join(strings.Fields(value), listBreak)
			} else {
				value = unknown
			}
		case "join":
			switch given := append(r.values(open), unknown)[0]; {
			case strings.HasPrefix(value, listBreak):
				value = r.joined(value, given)
			case r.python && strings.HasPrefix(given, listBreak):
				value = r.joined(given, value)
			default:
				value = unknown
			}
		case "filter":
		case "format":
			value = formatted(value, "{", "}")
		case "joinpath":
			value = join(append([]string{value}, r.values(open)...)...)
		case "with_name":
			value = join(append([]string{shell.Dir(value)}, r.values(open)...)...)
		default:
			value = unknown
		}
	}
	return unknown, i
}

func (r *reader) joined(list, separator string) string {
	items := flatten(list)
	if !r.spend(len(items) * len(separator)) {
		return unknown
	}
	return strings.Join(items, separator)
}

// formatted makes unknown each field of a format, which starts with open and ends in one of the bytes of ends.
func formatted(format, open, ends string) string {
	parts := strings.Split(format, open)
	for i, part := range parts[1:] {
		parts[i+1] = part[strings.IndexAny(part, ends)+1:]
	}
	return strings.Join(parts, unknown)
}

// join is Python's: an absolute part replaces those before it.
func join(parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	start := 0
	for i, part := range parts {
		if part[0] == '/' {
			start = i
		}
	}
	return strings.Join(parts[start:], "/")
}

func flatten(values ...string) []string {
	return strings.FieldsFunc(strings.Join(values, listBreak), func(r rune) bool { return r == 0 })
}
