package literal

import (
	"cmp"
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/scan/capability"
	"integrity/scan/shell"
)

// JavaScript reads JavaScript or TypeScript. top is the repository's folder, which a plugin knows as its worktree.
func JavaScript(file, top tree.Place, source []byte) (names Names) {
	starts := mentions(source, "child_process", "Bun.spawn", "$`", "$.cwd", "$.env", "$.nothrow", "$.throws", "$({", "$:",
		"execa", "shelljs", "StdioClientTransport", "Deno.Command", "cross-spawn", "-pty", `"bun"`, "'bun'")
	configures := mentions(source, "config") && mentions(source, "skills", "mcp", "instructions")
	evaluates := evaluatingWords().In(source)
	if !starts && !configures && !evaluates {
		return names
	}
	r := newReader(capability.JavaScriptTokens(source, strings.HasSuffix(file.Name, "x")), PathOf(file), PathOf(top), false)
	hasHook := false
	r.each(&names, func(i int) {
		if starts {
			r.javaScriptStart(&names, i)
		}
		if evaluates {
			r.javaScriptEvaluation(&names, i)
		}
		if configures {
			hasHook = hasHook || r.Text(i) == "config" && r.Text(i-1) != "." && slices.Contains([]string{":", "(", ",", "}"}, r.Text(i+1))
			r.configuration(&names, i)
		}
	})
	if !hasHook {
		names.Servers, names.Skills, names.Instructions = nil, nil, nil
	}
	return names
}

var (
	takeWords = []string{"spawn", "spawnSync", "execFile", "execFileSync", "execa", "execaSync", "Command", "fork", "execaNode"}
	takeText  = []string{"exec", "execSync", "execaCommand", "execaCommandSync"}
)

func (r *reader) javaScriptStart(names *Names, i int) {
	name, command, receiver := r.Text(i), Command{}, -1
	if r.Text(i-1) == "." {
		receiver = i - 2
	}
	if slices.Contains(takeWords, name) || slices.Contains(takeText, name) || name == "$" {
		r.noteAlias(i)
	}
	r.noteModule(i)
	if original, ok := r.aliases[name]; ok {
		name = original
	}
	if name == "spawn" && r.Text(i+1) == "." && r.Text(i+2) == "sync" {
		i += 2
		name, receiver = "spawnSync", -1
	}
	switch {
	case name == "command" && r.Text(i+1) == ":" && r.startsClient(r.enclosing(i)):
		open := r.enclosing(i)
		command = Command{Words: flatten(r.value(i+2), r.option(open, "args")), Folder: r.option(open, "cwd")}
		command.Assigns = r.environment(open, "env")
	case name == "$" || name == "execa" && r.Text(i+1) != "(":
		if command = r.shellTemplate(i + 1); command.Text == "" {
			return
		}
	case r.Text(i+1) != "(" || r.Text(i-1) == "function" || r.Text(r.end(i+1)+1) == "{" || r.IsName(i+2) && r.Text(i+3) == ":":
		return
	case receiver >= 0 && !r.isProcessModule(receiver) && (name == "exec" || r.value(i+2) == unknown): // a pattern's, or a database's
		return
	case slices.Contains(takeText, name):
		command.Text, command.Folder = r.value(i+2), r.option(i+1, "cwd")
	case name == "Command" && r.Text(i-2) != "Deno":
		return
	case slices.Contains(takeWords, name):
		command = r.wordsOf(i + 1)
		if name == "fork" || name == "execaNode" {
			command.Words = append([]string{"node"}, command.Words...)
		}
	case name == "join" || name == "resolve" || name == "URL":
		// The file starts processes, perhaps through a function of its own, and this is a script that lies by it.
		if path, _ := r.named(i); strings.HasPrefix(path, shell.Root) && !strings.Contains(path, unknown) && r.usesOwnLocation(i+1) &&
			slices.ContainsFunc([]string{".sh", ".bash", ".py"}, func(ext string) bool { return strings.HasSuffix(path, ext) }) {
			names.Scripts = append(names.Scripts, Name{path, r.Line(i)})
		}
		return
	default:
		return
	}
	if command.Line = r.Line(i); r.Text(i+1) == "(" {
		command.Assigns = r.environment(i+1, "env")
	}
	names.Starts = append(names.Starts, command)
}

// shellTemplate reads what follows the $ of Bun, execa or zx: options, the template, and more options.
func (r *reader) shellTemplate(i int) (command Command) {
	if r.Text(i) == "(" {
		command.Folder, i = r.option(i, "cwd"), r.end(i)+1
	}
	i = r.chainedFolder(&command, i)
	if r.OpensField(i) {
		command.Text, i = r.template(i, true)
	} else if strings.HasPrefix(r.Text(i), "`") {
		command.Text, i = r.Meaning(i), i+1
	}
	r.chainedFolder(&command, i)
	return command
}

// noteAlias records the other name in `spawn as start`, `{spawn: start} =`, `start = promisify(spawn)` and `sh = $.nothrow()`.
func (r *reader) noteAlias(i int) {
	isPattern := r.Text(i+1) == ":" && r.IsName(i+2) && r.Text(r.enclosing(i)) == "{" &&
		(r.Text(i) == "$" || r.Text(r.end(r.enclosing(i))+1) == "=")
	if r.Text(i+1) == "as" || isPattern {
		r.aliases[r.Text(i+2)] = r.Text(i)
		return
	}
	const farthest = 8 // start = util.promisify(cp.spawn)
	isShell := r.Text(i) == "$" && (r.Text(i-1) == "=" || r.Text(i-1) == "." && r.Text(i-3) == "=") && r.shellTemplate(i+1).Text == ""
	for at, promised := i-1, isShell; at > i-farthest; at-- {
		if promised = promised || r.Text(at) == "promisify"; promised && r.Text(at) == "=" {
			r.aliases[r.Text(at-1)] = r.Text(i)
			return
		}
	}
}

// noteModule records the name in `import name from "child_process"` and `name = require("child_process")`, and the like.
func (r *reader) noteModule(i int) {
	var name, module string
	switch r.Text(i) {
	case "from":
		name, module = r.Text(i-1), r.Meaning(i+1)
	case "require":
		name, module = r.Text(i-2), r.Meaning(i+2)
	}
	switch strings.TrimPrefix(module, "node:") {
	case "child_process", "shelljs", "node-pty", "bun-pty":
		r.aliases[name] = "child_process"
	case "cross-spawn":
		r.aliases[name] = "spawn"
	}
}

// startsClient holds for the options of the MCP SDK's transport to a local server.
func (r *reader) startsClient(open int) bool {
	return r.Text(open-2) == "StdioClientTransport" && r.Text(open-1) == "("
}

// isProcessModule holds for the usual names of what starts processes, and for the end of require("child_process").
func (r *reader) isProcessModule(i int) bool {
	if r.Text(i) == ")" {
		i--
	}
	name := strings.ToLower(cmp.Or(r.aliases[r.Text(i)], r.Text(i)))
	return name == "cp" || name == "bun" || name == "deno" || strings.Contains(name, "child") || strings.Contains(name, "proc")
}

// usesOwnLocation tells a path from the file's own folder from one in the user's project, which may be data.
func (r *reader) usesOwnLocation(open int) bool {
	return slices.ContainsFunc(r.items(open), func(i int) bool {
		value := r.value(i)
		return strings.HasPrefix(value, shell.Root) && (value != r.top || shell.Dir(r.file) == r.top)
	})
}

// chainedFolder takes the .cwd(folder) from a chain of calls, and gives the token after the chain.
func (r *reader) chainedFolder(command *Command, i int) int {
	for ; r.Text(i) == "." && r.Text(i+2) == "(" && r.spend(1); i = r.end(i+2) + 1 {
		if r.Text(i+1) == "cwd" {
			command.Folder = r.value(i + 3)
		}
	}
	return i
}

// wordsOf reads (program, [arguments], {options}), ([words], {options}) and ({cmd: [words]}).
func (r *reader) wordsOf(open int) Command {
	command := Command{Folder: r.option(open, "cwd")}
	items := r.items(open)
	for _, i := range items[:min(2, len(items))] {
		if r.Text(i) == "{" {
			command.Words = append(command.Words, flatten(r.option(open, "cmd"), r.option(open, "args"))...)
			break
		}
		command.Words = append(command.Words, flatten(r.value(i))...)
	}
	if len(command.Words) > 0 && r.option(open, "shell") != "" {
		command.Text, command.Words = strings.Join(command.Words, " "), nil
	}
	return command
}
