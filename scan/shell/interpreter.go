package shell

import (
	"slices"
	"strings"
)

// Program is source text that an interpreter other than a shell would run.
type Program struct {
	// Language is python, javascript, ruby, perl, php, lua or awk.
	Language string
	Text     string
	// Calls are the names in its code, outside comments and strings.
	Calls []Call
	// Command is the interpreter that runs it.
	Command *Command

	code     string // Text with strings and comments blanked
	strings  []quotation
	searched int // bytes read in vain for a closing quote
}

// Call is a name in a program, which may be a function that is called.
type Call struct {
	// Name is the last part of a dotted name, and Receiver the one before it.
	Receiver, Name string
	end            int
}

type quotation struct {
	start, end int
	value      string
	runs       bool // backticks, qx or %x
}

// maxCallLength bounds the text in which a call's arguments are looked for.
const maxCallLength = 2048

func languageOf(name string) string {
	switch strings.TrimRight(name, "0123456789.") {
	case "python", "pythonw", "pypy", "py":
		return "python"
	case "node", "nodejs", "bun", "deno", "tsx", "ts-node":
		return "javascript"
	case "ruby", "irb":
		return "ruby"
	case "perl":
		return "perl"
	case "php":
		return "php"
	case "lua", "luajit":
		return "lua"
	case "awk", "gawk", "mawk":
		return "awk"
	}
	return ""
}

// programText gives the source that an interpreter is started with.
func (w *walker) programText(language string, words []Word, in scope) string {
	var inline, valued OptionNames = "-e", "-e"
	switch language {
	case "python":
		inline, valued = "-c", "-c -m -W -X"
	case "javascript":
		inline, valued = "-e --eval -p --print", "-e --eval -p --print -r --require --import --input-type --loader"
		if len(words) > 0 && slices.Contains([]string{"eval", "-pe"}, words[0].Text) {
			words = append([]Word{Literal("-e")}, words[1:]...)
		}
	case "ruby":
		valued = "-e -r -I -C"
	case "perl":
		inline, valued = "-e -E", "-e -E -I -M -m"
	case "php":
		inline, valued = "-r", "-r -d -c"
	case "awk":
		operands := Leading(words, "-F -v -f").Operands
		return Join(operands[:min(1, len(operands))])
	}
	args := Leading(words, valued)
	var lines []string
	for _, value := range args.Values(inline) {
		lines = append(lines, value.Text)
	}
	if len(lines) > 0 || language == "python" && args.Has("-m") {
		return strings.Join(lines, "\n")
	}
	return w.input(args.Operands, in)
}

// interpreter records a program, and the shell commands that it starts.
func (w *walker) interpreter(language string, words []Word, in scope) {
	w.program(language, w.programText(language, words, in), in)
}

func (w *walker) program(language, text string, in scope) {
	if text == "" || !w.descend(&in) || !w.spend(len(text)) {
		return
	}
	p := &Program{Language: language, Text: text, Command: in.wrapper}
	p.scan()
	w.spend(p.searched)
	w.script.Programs = append(w.script.Programs, p)
	w.mayBeIn(unknownFolder()) // The program may change folder.
	tryAll := false
	for _, call := range p.Calls {
		starts := slices.Contains([]string{
			"system", "popen", "Popen", "run", "call", "check_call", "check_output", "getoutput", "getstatusoutput", "exec",
			"execSync", "execFile", "execFileSync", "spawn", "spawnSync", "execv", "execvp", "execl", "execlp", "shell_exec",
			"passthru", "proc_open", "execute", "capture2", "capture3", "popen3", "Command",
		}, call.Name)
		if !starts && call.Name != "eval" || !w.spend(maxCallLength/8) {
			continue
		}
		_, quoted := p.arguments(call)
		if len(quoted) == 0 {
			tryAll = tryAll || starts && !slices.Contains([]string{"run", "call", "exec", "execute"}, call.Name) ||
				call.Receiver == "subprocess"
		} else if call.Name == "eval" || language == "python" && call.Name == "exec" {
			w.program(language, quoted[0].value, in)
		} else {
			w.inferred(p.commandLine(quoted), in)
		}
	}
	for _, q := range p.strings {
		// When a command comes from a variable, any string may be it.
		if q.runs || tryAll {
			w.inferred(q.value, in)
		}
	}
}

// commandLine joins the strings of a call: a comma starts another argument.
func (p *Program) commandLine(quoted []quotation) string {
	line := quoted[0].value
	for i, q := range quoted[1:] {
		if strings.Contains(p.code[quoted[i].end:q.start], ",") {
			line += " '" + strings.ReplaceAll(q.value, "'", `'\''`) + "'"
		} else {
			line += q.value
		}
	}
	return line
}

// Arguments gives the text of a call's arguments, and the string that they
// start with. ok is false for a name that is not called.
func (p *Program) Arguments(call Call) (text, first string, ok bool) {
	text, quoted := p.arguments(call)
	if len(quoted) > 0 && strings.Trim(p.code[call.end:quoted[0].start], "( ") == "" {
		first = quoted[0].value
	}
	return text, first, text != ""
}

func (p *Program) arguments(call Call) (string, []quotation) {
	code := p.code[call.end:min(call.end+maxCallLength, len(p.code))]
	end := len(code)
	if strings.HasPrefix(strings.TrimLeft(code, " "), "(") {
		depth := 0
		for i := range len(code) {
			if code[i] == '(' {
				depth++
			} else if code[i] == ')' {
				if depth--; depth == 0 {
					end = i + 1
					break
				}
			}
		}
	} else if !slices.Contains([]string{"ruby", "perl", "lua"}, p.Language) {
		return "", nil
	} else if at := strings.IndexAny(code, ";\n"); at >= 0 {
		end = at
	}
	index := func(offset int) int {
		i, _ := slices.BinarySearchFunc(p.strings, offset, func(q quotation, offset int) int { return q.start - offset })
		return i
	}
	return p.Text[call.end : call.end+end], p.strings[index(call.end):index(call.end+end)]
}

// scan finds the strings, comments and names. It knows only what these languages share.
func (p *Program) scan() {
	text, code := p.Text, []byte(p.Text)
	lineComment := "#"
	switch p.Language {
	case "javascript":
		lineComment = "//"
	case "lua":
		lineComment = "--"
	}
	previous := Call{end: -1}
	for i := 0; i < len(text); {
		start := i
		if q, ok := p.quotationAt(i); ok {
			p.strings, i = append(p.strings, q), q.end
		} else if strings.HasPrefix(text[i:], lineComment) && (i == 0 || !strings.Contains(`$\`, text[i-1:i])) {
			i = indexFrom(text, i, "\n")
		} else if strings.HasPrefix(text[i:], "/*") && slices.Contains([]string{"javascript", "php"}, p.Language) {
			i = indexFrom(text, i, "*/")
		} else {
			for i < len(text) && isNameByte(text[i]) {
				i++
			}
			if i == start {
				i++
				continue
			}
			call := Call{Name: text[start:i], end: i}
			if previous.end >= 0 && slices.Contains([]string{".", "::", "->"}, text[previous.end:start]) {
				call.Receiver = previous.Name
			}
			p.Calls, previous = append(p.Calls, call), call
			continue
		}
		for ; start < i; start++ {
			code[start] = '"'
		}
	}
	p.code = string(code)
}

func (p *Program) quotationAt(start int) (quotation, bool) {
	rest := p.Text[start:]
	q := quotation{start: start}
	var opener, closer string
	switch {
	case p.Language == "python" && (strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''")):
		opener, closer = rest[:3], rest[:3]
	case rest[0] == '"' || rest[0] == '\'' || rest[0] == '`':
		opener, closer = rest[:1], rest[:1]
		q.runs = opener == "`" && (p.Language != "javascript" || strings.HasSuffix(p.Text[:start], "$"))
	case len(rest) > 2 && (p.Language == "perl" && rest[:2] == "qx" || p.Language == "ruby" && rest[:2] == "%x"):
		at := strings.IndexByte("({[</!|", rest[2])
		if at < 0 {
			return q, false
		}
		opener, closer, q.runs = rest[:3], ")}]>/!|"[at:at+1], true
	default:
		return q, false
	}
	// A quote that its line does not close is likelier part of a regular expression.
	oneLine := slices.Contains([]string{"python", "javascript", "awk"}, p.Language) && slices.Contains([]string{"\"", "'"}, opener)
	i := len(opener)
	for ; p.searched < maxWork && i < len(rest) && (!oneLine || rest[i] != '\n'); i++ {
		if rest[i] == '\\' {
			i++
		} else if strings.HasPrefix(rest[i:], closer) {
			q.value, q.end = unescape(rest[len(opener):i]), start+i+len(closer)
			return q, true
		}
	}
	p.searched += i
	return q, false
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// indexFrom gives the offset of the next mark after from, or the end of text.
func indexFrom(text string, from int, mark string) int {
	if at := strings.Index(text[from+1:], mark); at >= 0 {
		return from + 1 + at
	}
	return len(text)
}
