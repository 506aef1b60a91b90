package capability

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	pythonModules = table{
		{Network, []string{"socket", "requests", "httpx", "aiohttp", "urllib3", "urllib", "http", "smtplib", "ftplib", "websockets",
			"paramiko"}},
		{Filesystem, []string{"shutil", "pathlib", "glob", "tempfile", "sqlite3"}},
		{Process, []string{"subprocess", "pty", "multiprocessing", "pexpect"}},
		{Environment, []string{"dotenv"}},
		{DynamicCode, []string{"ctypes", "importlib", "runpy", "marshal", "pickle"}},
	}
	pythonOS = table{
		{Filesystem, []string{"open", "remove", "unlink", "rename", "listdir", "scandir", "walk", "mkdir", "makedirs", "rmdir", "chmod"}},
		{Process, []string{"system", "popen", "fork", "kill", "execv", "execve", "execvp", "execl", "execlp", "posix_spawn",
			"create_subprocess_exec", "create_subprocess_shell"}},
		{Environment, []string{"environ", "getenv", "putenv"}},
	}
	pythonBuiltins = table{{Filesystem, []string{"open"}}, {DynamicCode, []string{"eval", "exec", "__import__"}}}
)

// PythonImport is one name that an import statement binds.
type PythonImport struct {
	// Module is dotted, and starts with dots if it is relative. Member is the b of `from a import b`.
	Module, Member string

	alias              string
	moduleAt, memberAt int // tokens
}

// PythonImports lists what the import statements of a Python file name, wherever they stand.
func PythonImports(source []byte) []PythonImport {
	c := collector{source: string(source)}
	c.lexPython(0, len(c.source))
	return c.pythonImports()
}

func (c *collector) pythonImports() (found []PythonImport) {
	for i := 0; i < len(c.tokens); i++ {
		from, fromAt := "", i+1
		if c.text(i) == "from" {
			from, i = c.dottedName(i + 1)
		}
		if c.text(i) != "import" {
			continue // such as `yield from`
		}
		bracketed := c.text(i+1) == "("
		for more := true; more; more = c.text(i) == "," || bracketed && c.text(i) == "\n" {
			for i++; bracketed && slices.Contains([]string{"(", ",", "\n"}, c.text(i)); {
				i++
			}
			entry := PythonImport{moduleAt: i}
			if entry.Module, i = c.dottedName(i); entry.Module == "" {
				break
			}
			if from != "" {
				entry = PythonImport{Module: from, moduleAt: fromAt, Member: entry.Module, memberAt: entry.moduleAt}
			}
			if c.text(i) == "as" {
				entry.alias, i = c.text(i+1), i+2
			}
			found = append(found, entry)
		}
	}
	return found
}

// dottedName reads a name such as ..a.b or *, and gives the token after it.
func (c *collector) dottedName(i int) (string, int) {
	var dotted strings.Builder
	for ; c.text(i) == "." || c.text(i) == "*" || c.kind(i) == name && c.text(i) != "import" && c.text(i) != "as"; i++ {
		dotted.WriteString(c.text(i))
	}
	return dotted.String(), i
}

func (c *collector) python() {
	c.lexPython(0, len(c.source))
	osNames := map[string]bool{"os": true, "asyncio": true}
	for _, entry := range c.pythonImports() {
		top, _, _ := strings.Cut(entry.Module, ".")
		if entry.Module != "urllib.parse" {
			c.useAt(pythonModules.find(top), entry.moduleAt)
		}
		if osNames[top] && entry.Member != "" {
			c.useAt(pythonOS.find(entry.Member), entry.memberAt)
		} else if osNames[entry.Module] {
			osNames[cmp.Or(entry.alias, top)] = true
		}
	}
	for i, t := range c.tokens {
		switch word, before := c.text(i), c.text(i-1); {
		case t.kind != name:
		case before == "." && osNames[c.text(i-2)]:
			c.useAt(pythonOS.find(word), i)
		case c.text(i+1) == "(" && before != "." && before != "def":
			c.useAt(pythonBuiltins.find(word), i)
		}
	}
}

func isPythonNameByte(b byte) bool { return b >= utf8.RuneSelf || b != '\\' && isNameByte(b) }

func (c *collector) lexPython(start, end int) {
	s := c.source[:end]
	for i := start; i < len(s); {
		switch b := s[i]; {
		case b == '#':
			i = lineEnd(s, i)
		case b == '"' || b == '\'':
			quote := s[i : i+1]
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(s[i:], triple) {
				quote = triple
			}
			formatted := i > 0 && isNameByte(s[i-1]) && slices.Contains([]string{"f", "rf", "fr"}, strings.ToLower(c.text(len(c.tokens)-1)))
			from := i
			if i = c.emit(literal, i, stringEnd(s, i+len(quote), quote)); formatted && end == len(c.source) {
				c.lexFields(from, i)
			}
		case b == '\\': // the statement goes on in the next line
			i = len(s) - len(strings.TrimPrefix(strings.TrimPrefix(s[i+1:], "\r"), "\n"))
		case strings.HasPrefix(s[i:], "\ufeff"):
			i += len("\ufeff")
		case isPythonNameByte(b):
			from := i
			for i < len(s) && isPythonNameByte(s[i]) {
				i++
			}
			c.emit(name, from, i)
		case b > ' ' || b == '\n':
			i = c.emit(mark, i, i+1)
		default:
			i++
		}
	}
}

// lexFields reads the code between the braces of an f-string.
func (c *collector) lexFields(start, end int) {
	for i := start; i < end; i++ {
		switch rest := c.source[i:end]; {
		case strings.HasPrefix(rest, "{{"):
			i++
		case rest[0] == '{':
			length := strings.IndexByte(rest, '}')
			if length < 0 {
				return
			}
			c.lexPython(i, i+length)
			i += length
		}
	}
}
