package capability

import (
	"strings"

	"integrity/scan/wordlist"
)

// modules are the built-in modules, and the packages that are known by name even where they are not installed.
var modules = table{
	{Network, "http https http2 net tls dgram dns axios node-fetch undici got ky ws superagent cross-fetch ofetch"},
	{Filesystem, "fs fs-extra graceful-fs bun:sqlite sqlite glob fast-glob chokidar rimraf"},
	{Process, "child_process cluster execa cross-spawn shelljs zx node-pty bun-pty"},
	{Environment, "dotenv"},
	{DynamicCode, "vm bun:ffi"},
}

// members returns what the members of a global object, or of the module of that name, can do.
func members(object string) table {
	switch object {
	case "Bun", "bun":
		return table{
			{Network, "fetch serve connect listen udpSocket dns sql SQL redis RedisClient s3 S3Client"},
			{Filesystem, "file write Glob mmap"},
			{Process, "$ spawn spawnSync openInEditor"},
			{Environment, "env secrets"},
			{DynamicCode, "plugin FFI"},
		}
	case "process":
		return table{{Environment, "env loadEnvFile"}, {Process, "kill execve"}, {DynamicCode, "dlopen binding"}}
	case "Deno":
		return table{
			{Network, "connect listen serve"}, {Process, "Command run"}, {Environment, "env"},
			{Filesystem, "open readFile readTextFile writeFile writeTextFile readDir remove"},
		}
	case "meta":
		return table{{Environment, "env"}}
	case "WebAssembly":
		return table{{DynamicCode, "instantiate instantiateStreaming compile Instance"}}
	case "navigator":
		return table{{Network, "sendBeacon"}}
	case "globalThis", "global", "window", "self":
		return table{{Network, "fetch WebSocket XMLHttpRequest EventSource"}, {DynamicCode, "eval"}}
	}
	return nil
}

// longestList bounds how far a list of names or of parameters is followed.
const longestList = 200

func (c *collector) javaScript() {
	c.lexJavaScript()
	aliases := map[string]string{"$": "$"} // a local name, and the object or the shell that it stands for
	for i, t := range c.tokens {
		switch {
		case t.kind == literal:
			c.specifier(i, aliases)
		case t.kind == name:
			c.name(i, aliases)
		}
	}
}

func (c *collector) useAt(capability string, i int) { c.use(capability, int(c.tokens[i].start)) }

func (c *collector) isDot(i int) bool { return c.text(i) == "." || c.text(i) == "?." }

// isGlobal reports whether the name at i stands alone, or is a member of the global object.
func (c *collector) isGlobal(i int) bool {
	return !c.isDot(i-1) || wordlist.Has("globalThis global window self", c.text(i-2))
}

func (c *collector) name(i int, aliases map[string]string) {
	word, next := c.meaning(i), c.text(i+1)
	switch word {
	case "fetch", "eval":
		if c.isGlobal(i) && c.isUsed(i) {
			c.useAt(members("globalThis").find(word), i)
		}
	case "WebSocket", "XMLHttpRequest", "EventSource":
		if c.text(i-1) == "new" {
			c.useAt(Network, i)
		}
	case "Function", "AsyncFunction":
		if c.isGlobal(i) && (c.text(i-1) == "new" || next == "(" && c.isUsed(i)) {
			c.useAt(DynamicCode, i)
		}
	case "import", "require":
		computed := c.kind(i+2) != literal || c.text(i+3) != ")" && c.text(i+3) != ","
		if next == "(" && computed && c.text(i+2) != ")" && !c.isDot(i-1) && c.isUsed(i) {
			c.useAt(DynamicCode, i)
		}
	case "$":
		c.pluginShell(i, aliases)
	}
	tagged := strings.HasPrefix(next, "`")
	if !tagged && !c.isDot(i+1) && next != "[" && c.text(i-1) != "=" && next != "as" {
		return
	}
	object := word
	if alias, ok := aliases[word]; ok {
		object = alias
	}
	if object == "$" && (tagged || c.isDot(i+1) && wordlist.Has("cwd env nothrow throws", c.text(i+2)) && c.text(i+3) == "(") {
		c.useAt(Process, i)
	}
	if (object == "$" || members(object) != nil) && word != "bun" && (word == "meta") == (c.isDot(i-1) && c.text(i-2) == "import") && (word == "meta" || c.isGlobal(i)) {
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
		if wordlist.Has(") , }", next) && wordlist.Has("input ctx context", c.text(i-2)) {
			c.useAt(Process, i)
		}
	case c.hasShell: // run($)
		if wordlist.Has("( ,", before) && wordlist.Has(") ,", next) && c.innermost(i) == "(" {
			c.useAt(Process, i)
		}
	default: // ({ client, $ })
		c.hasShell = wordlist.Has("{ ,", before) && wordlist.Has("} ,", next) && c.innermost(i) == "{"
	}
}

// innermost returns the bracket that opens the list of plain names in which the token at i stands.
func (c *collector) innermost(i int) string {
	for end := i - longestList; i > end && (c.kind(i) == name || c.kind(i) == literal || c.text(i) == ","); i-- {
	}
	return c.text(i)
}

// object follows what is done with a known object, whose expression is the tokens from first to last.
func (c *collector) object(object string, first, last int, aliases map[string]string) {
	known, next := members(object), last+1
	if c.text(next) == "as" && c.text(next+2) == ")" { // (Bun as any).spawn
		next += 3
	}
	if c.text(next) == "?." && c.text(next+1) == "[" {
		next++
	}
	switch {
	case c.isDot(next), c.text(next) == "[" && c.kind(next+1) == literal && c.text(next+2) == "]":
		c.useAt(known.find(c.meaning(next+1)), last)
	case c.text(next) == "[":
		if wordlist.Has("Bun process", object) || wordlist.Has("globalThis global", object) && c.kind(next+1) == literal {
			c.useAt(DynamicCode, last) // a member whose name is computed could be any of them
		}
	case c.text(first-1) == "=" && c.text(first-2) == "}":
		c.bindings(known, first-2)
	case c.text(first-1) == "=" && c.kind(first-2) == name && c.text(next) != "(" && wordlist.Has("const let var", c.text(first-3)):
		if object != "$" || c.text(first-3) == "const" {
			aliases[c.text(first-2)] = object
		}
	}
}

// bindings reads the names in the braces that close at end.
func (c *collector) bindings(known table, end int) {
	for i := end - 1; i > max(0, end-longestList) && c.text(i) != "{"; i-- {
		if c.text(i-1) == "{" || c.text(i-1) == "," {
			c.useAt(known.find(c.meaning(i)), i)
		}
	}
}

// isUsed reports whether the name at i is read or called, not declared or a key.
func (c *collector) isUsed(i int) bool {
	before, next := c.text(i-1), c.text(i+1)
	if wordlist.Has("function const let var async typeof static get set #", before) || (next == ":" || next == "?") && before != "?" || next == "=" && c.text(i+2) != "=" {
		return false
	}
	if next != "(" || !wordlist.Has("{ } , ; public private", before) {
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
	case called && (strings.Contains(callee, "require") || callee == "getBuiltinModule"):
	case before == "(" && (callee == ")" || called && len(callee) <= 3) && strings.HasPrefix(c.text(i)[1:], "node:"): // createRequire's result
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
		c.bindings(members(object), i-2)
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
