package capability

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"integrity/scan/shell"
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
	shellCommands  = table{
		{Network, []string{"curl", "wget", "nc", "ncat", "ssh", "scp", "rsync", "socat", "npx", "bunx", "uvx"}},
		{Filesystem, []string{"cat", "cp", "mv", "rm", "mkdir", "touch", "tee", "find", "ls", "chmod", "tar", "ln"}},
		{Environment, []string{"env", "printenv"}},
		{DynamicCode, []string{"eval"}},
	}
)

func (c *collector) python() {
	c.lexPython(0, len(c.source))
	osNames := map[string]bool{"os": true, "asyncio": true}
	statement := "" // "import", or the module after "from", until the statement ends
	for i, t := range c.tokens {
		word, before := c.text(i), c.text(i-1)
		switch {
		case word == ";", word == "\n" && before != "," && before != "(":
			statement = ""
		case t.kind != name:
		case before == "from", statement == "import" && (before == "import" || before == ","):
			if c.text(i+2) != "parse" {
				c.useAt(pythonModules.find(word), i)
			}
			if osNames[word] && c.text(i+1) == "as" {
				osNames[c.text(i+2)] = true
			}
			if before == "from" {
				statement = word
			}
		case word == "import" && statement == "":
			statement = word
		case osNames[statement], before == "." && osNames[c.text(i-2)]:
			c.useAt(pythonOS.find(word), i)
		case c.text(i+1) == "(" && before != "." && before != "def":
			c.useAt(pythonBuiltins.find(word), i)
		}
	}
}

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
		case isNameByte(b):
			i = c.emit(name, i, nameEnd(s, i))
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

func (c *collector) shell() {
	const largestScript = 256 << 10
	assigned := map[string]bool{}
	visit := func(node syntax.Node) {
		capability := ""
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				assigned[n.Name.Value] = true
			}
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				c.use(Process, int(n.Pos().Offset()))
				capability = shellCommands.find(path.Base(n.Args[0].Lit()))
			}
		case *syntax.Redirect:
			if (n.Op == syntax.RdrOut || n.Op == syntax.AppOut || n.Op == syntax.RdrIn) && n.Word.Lit() != "/dev/null" {
				capability = Filesystem
			}
		case *syntax.ParamExp:
			if n.Param != nil && !assigned[n.Param.Value] && syntax.ValidName(n.Param.Value) &&
				n.Param.Value == strings.ToUpper(n.Param.Value) {
				capability = Environment
			}
		}
		if capability != "" {
			c.use(capability, int(node.Pos().Offset()))
		}
	}
	if len(c.source) > largestScript || shell.Inspect(c.source, visit) != nil {
		c.first = map[string]int{Process: 0, DynamicCode: 0} // what it runs is unknown
	}
}
