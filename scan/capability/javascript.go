package capability

import (
	"slices"
	"strings"
)

// modules are the built-in modules, and the packages that are known by name even where they are not installed.
var modules = table{
	{Network, []string{"http", "https", "http2", "net", "tls", "dgram", "dns", "axios", "node-fetch", "undici", "got", "ky", "ws",
		"superagent", "cross-fetch", "ofetch"}},
	{Filesystem, []string{"fs", "fs-extra", "graceful-fs", "bun:sqlite", "sqlite", "glob", "fast-glob", "chokidar", "rimraf"}},
	{Process, []string{"child_process", "cluster", "execa", "cross-spawn", "shelljs", "zx", "node-pty", "bun-pty"}},
	{Environment, []string{"dotenv"}},
	{DynamicCode, []string{"vm", "bun:ffi"}},
}

var globalObjects = []string{"globalThis", "global", "window", "self"}

// members returns what the members of a global object, or of the module of that name, can do.
func members(object string) table {
	switch object {
	case "Bun", "bun":
		return table{
			{Network, []string{"fetch", "serve", "connect", "listen", "udpSocket", "dns", "sql", "SQL", "redis", "RedisClient", "s3",
				"S3Client"}},
			{Filesystem, []string{"file", "write", "Glob", "mmap"}},
			{Process, []string{"$", "spawn", "spawnSync", "openInEditor"}},
			{Environment, []string{"env", "secrets"}},
			{DynamicCode, []string{"plugin", "FFI"}},
		}
	case "process":
		return table{{Environment, []string{"env", "loadEnvFile"}}, {Process, []string{"kill", "execve"}},
			{DynamicCode, []string{"dlopen", "binding"}}}
	case "Deno":
		return table{
			{Network, []string{"connect", "listen", "serve"}}, {Process, []string{"Command", "run"}}, {Environment, []string{"env"}},
			{Filesystem, []string{"open", "readFile", "readTextFile", "writeFile", "writeTextFile", "readDir", "remove"}},
		}
	case "meta":
		return table{{Environment, []string{"env"}}}
	case "WebAssembly":
		return table{{DynamicCode, []string{"instantiate", "instantiateStreaming", "compile", "Instance"}}}
	case "navigator":
		return table{{Network, []string{"sendBeacon"}}}
	case "globalThis", "global", "window", "self":
		return table{{Network, []string{"fetch", "WebSocket", "XMLHttpRequest", "EventSource"}}, {DynamicCode, []string{"eval"}}}
	}
	return nil
}

// longestList bounds how far a list of names or of parameters is followed.
const longestList = 200

// shortestBundle is the number of tokens from which a file is taken for many modules in one.
const shortestBundle = 20_000

func (c *collector) javaScript() {
	c.lexJavaScript()
	aliases := map[string]string{"$": "$"} // a local name, and the object or the shell that it stands for
	c.readTokens(aliases)
	// A function may use an alias that is declared below it. In a bundle, the same short name is mostly something else.
	if len(aliases) > 1 && len(c.tokens) < shortestBundle {
		c.hasShell = false
		c.readTokens(aliases)
	}
}

func (c *collector) readTokens(aliases map[string]string) {
	for i, t := range c.tokens {
		switch {
		case t.kind == literal && c.text(i-1) == "[" && c.text(i+1) == "]" && c.meaning(i) == "$": // input["$"]
			c.object("$", i-2, i+1, aliases)
		case t.kind == literal:
			c.specifier(i, aliases)
		case t.kind == name:
			c.name(i, aliases)
		}
	}
}

func (c *collector) useAt(capability string, i int) {
	if c.kind(i) != none { // the file may end where a member should follow
		c.use(capability, int(c.tokens[i].start))
	}
}

func (c *collector) isDot(i int) bool { return c.text(i) == "." || c.text(i) == "?." }

// isGlobal reports whether the name at i stands alone, or is a member of the global object.
func (c *collector) isGlobal(i int) bool {
	return !c.isDot(i-1) || slices.Contains(globalObjects, c.text(i-2))
}

func (c *collector) name(i int, aliases map[string]string) {
	word, next := c.meaning(i), c.text(i+1)
	switch word {
	case "fetch", "eval":
		if c.isGlobal(i) && c.isUsed(i) {
			c.useAt(members("globalThis").find(word), i)
		}
	case "WebSocket", "XMLHttpRequest", "EventSource":
		if c.text(i-1) == "new" || c.isRenamed(i) {
			c.useAt(Network, i)
		}
	case "Function", "AsyncFunction":
		if c.isGlobal(i) && (c.text(i-1) == "new" || next == "(" && c.isUsed(i) || c.isRenamed(i)) {
			c.useAt(DynamicCode, i)
		}
	case "constructor": // (async () => {}).constructor
		if c.isDot(i-1) && c.text(i-2) == ")" && c.text(i-3) == "}" && !c.isDot(i+1) {
			c.useAt(DynamicCode, i)
		}
	case "createRequire":
		if local := c.assignedTo(i); local >= 0 && next == "(" {
			aliases[c.text(local)] = "require"
		}
	case "import", "require":
		if local := c.assignedTo(i); local >= 0 && c.isRenamed(i) {
			aliases[c.text(local)] = word
		}
		computed := c.kind(i+2) != literal || c.text(i+3) != ")" && c.text(i+3) != ","
		if next == "(" && computed && c.text(i+2) != ")" && !c.isDot(i-1) && c.isUsed(i) {
			c.useAt(DynamicCode, i)
		}
	case "$":
		c.pluginShell(i, aliases)
	}
	tagged := strings.HasPrefix(next, "`")
	if !tagged && !c.isDot(i+1) && next != "[" && c.text(i-1) != "=" && next != "as" && word != "Bun" && c.text(i-1) != "default" {
		return
	}
	object := word
	if alias, ok := aliases[word]; ok {
		object = alias
	}
	if object == "$" && c.runsShell(i) {
		c.useAt(Process, i)
	}
	if (object == "$" || members(object) != nil) && word != "bun" && (word == "meta") == (c.isDot(i-1) && c.text(i-2) == "import") &&
		(word == "meta" || c.isGlobal(i)) {
		c.object(object, i, i, aliases)
	}
}

// pluginShell follows the `$` that OpenCode hands a plugin, where it is renamed or passed on rather than called.
func (c *collector) pluginShell(i int, aliases map[string]string) {
	before, next := c.text(i-1), c.text(i+1)
	switch {
	case next == ":" && c.kind(i+2) == name: // ({ $: shell })
		aliases[c.text(i+2)] = "$"
	case c.isDot(i-1) && c.text(i-3) == "=" && next != "(" && !c.isDot(i+1): // shell = input.$
		aliases[c.text(i-4)] = "$"
	case c.isDot(i - 1): // run(input.$)
		if slices.Contains([]string{")", ",", "}"}, next) && slices.Contains([]string{"input", "ctx", "context"}, c.text(i-2)) {
			c.useAt(Process, i)
		}
	case c.hasShell: // run($)
		if slices.Contains([]string{"(", ","}, before) && slices.Contains([]string{")", ","}, next) && c.innermost(i) == "(" {
			c.useAt(Process, i)
		}
	default: // ({ client, $ })
		c.hasShell = slices.Contains([]string{"{", ","}, before) && slices.Contains([]string{"}", ","}, next) && c.innermost(i) == "{"
	}
}

// innermost returns the bracket that opens the list of plain names in which the token at i stands.
func (c *collector) innermost(i int) string {
	for end := i - longestList; i > end && (c.kind(i) == name || c.kind(i) == literal || c.text(i) == ","); i-- {
	}
	return c.text(i)
}

// isUsed reports whether the name at i is read or called, not declared or a key.
func (c *collector) isUsed(i int) bool {
	before, next := c.text(i-1), c.text(i+1)
	if slices.Contains([]string{"function", "const", "let", "var", "async", "typeof", "static", "get", "set", "#"}, before) ||
		(next == ":" || next == "?") && before != "?" || next == "=" && c.text(i+2) != "=" {
		return false
	}
	if next != "(" || !slices.Contains([]string{"{", "}", ",", ";", "public", "private"}, before) {
		return true
	}
	depth := 0
	for j := i + 1; j < i+longestList; j++ {
		switch c.text(j) {
		case "(":
			depth++
		case ")":
			if depth--; depth == 0 {
				// A method has its body or its type on the same line.
				return c.text(j+1) != "{" && c.text(j+1) != ":" || strings.Contains(c.source[c.tokens[j].end:c.tokens[j+1].start], "\n")
			}
		}
	}
	return true
}

// specifier handles the string at i if it names a module.
func (c *collector) specifier(i int, aliases map[string]string) {
	before, callee := c.text(i-1), c.text(i-2)
	called := before == "(" && c.kind(i-2) == name
	switch {
	case before == "from" && !c.importsTypes(i-1), before == "import":
	case called && callee == "import" && c.text(i-3) != "typeof":
	case called && (strings.Contains(callee, "require") || callee == "getBuiltinModule" || aliases[callee] == "require"):
	case before == "(" && callee == ")" && c.followsCreateRequire(i):
	case before == "(" && (callee == ")" || called && len(callee) <= 3) &&
		strings.HasPrefix(c.text(i)[1:], "node:"): // createRequire's result
	default:
		return
	}
	module, _, _ := strings.Cut(strings.TrimPrefix(c.meaning(i), "node:"), "/")
	c.useAt(modules.find(module), i)
	if module == "http:" || module == "https:" {
		c.useAt(Network, i)
		c.useAt(DynamicCode, i)
	}
	if module != "bun" && module != "process" {
		return
	}
	object := strings.Replace(module, "bun", "Bun", 1)
	switch {
	case called && c.text(i-3) == "await" && c.text(i-4) == "(":
		c.object(object, i-4, i+2, aliases)
	case called && c.text(i-3) == "await":
		c.object(object, i-3, i+1, aliases)
	case called:
		c.object(object, i-2, i+1, aliases)
	case callee == "}":
		if open := c.bindings(object, i-2, aliases); c.text(open-1) == "," { // import p, { env } from
			aliases[c.text(open-2)] = object
		}
	case callee == "*" || c.text(i-5) == "export" && c.text(i-4) == "*":
		c.handOn(object, i)
	default:
		aliases[callee] = object
	}
}

// importsTypes reports whether the statement whose "from" is at i loads nothing when it runs.
func (c *collector) importsTypes(from int) bool {
	onlyTypes, names := c.text(from-1) == "}", 0
	for i := from - 1; i >= max(0, from-longestList); i-- {
		switch text := c.text(i); {
		case text == "import" || text == "export":
			return c.text(i+1) == "type" && i+2 != from && c.text(i+2) != "," || onlyTypes && names > 0 && c.text(i+1) == "{"
		case c.kind(i) == literal || text == ";":
			return false
		case c.kind(i) == name && (c.text(i-1) == "{" || c.text(i-1) == ","):
			onlyTypes, names = onlyTypes && text == "type" && c.kind(i+1) == name, names+1
		}
	}
	return false
}
