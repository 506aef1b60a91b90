package other

import (
	"cmp"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/literal"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

// surroundings is what the objects around a value say of the commands in it.
type surroundings struct {
	// variables are the objects that set some, the innermost first.
	variables []*jsonc.Value
	cwd       string
	args      *jsonc.Value
	// isServer is set for a program that runs for the whole session, whose packages are locked as those of OpenCode's servers are.
	isServer bool
}

// commands records the command lines at any depth of a value.
func (d *discovery) commands(r reading, file tree.Place, doc *jsonc.Document, value *jsonc.Value, outer *surroundings) {
	for _, item := range value.Items {
		d.commands(r, file, doc, item, outer)
	}
	if len(value.Members) == 0 || d.isSpent(file) {
		return
	}
	around := *cmp.Or(outer, &surroundings{})
	env := cmp.Or(value.Get("env"), value.Get("options", "env"))
	if env != nil {
		around.variables = append([]*jsonc.Value{env}, around.variables...)
	}
	if outer == nil && len(r.commandGroups) > 0 {
		r.mount, r.subfolder = mountOf(value.Get("workspaceFolder").Str())
		for _, key := range []string{"containerEnv", "remoteEnv"} {
			if set := value.Get(key); set != nil {
				around.variables = append([]*jsonc.Value{set}, around.variables...)
			}
		}
	}
	around.cwd = cmp.Or(value.Get("cwd").Str(), value.Get("options", "cwd").Str(), around.cwd)
	around.args = cmp.Or(value.Get("args"), around.args)
	run := func(start int, command asset.Command) {
		command.File, command.Line, command.Folders = file, doc.Line(start), []tree.Place{r.folder}
		if r.subfolder != "" {
			command.Folders = append(command.Folders, d.Join(r.folder, r.subfolder))
		}
		command.Cwd, command.Environment = r.expand(around.cwd, false), r.environment(around.variables)
		command.OwnScriptsOnly = !around.isServer
		d.run(r, file, command)
	}
	if outer == nil && env != nil { // NODE_OPTIONS and the like reach every program that the agent starts
		run(env.Start, asset.Command{Words: []string{"true"}})
	}
	if script := value.Get("script"); (r.tasks || r.workspace) && script != nil {
		around.cwd = cmp.Or(value.Get("path").Str(), around.cwd)
		run(script.Start, asset.Command{Words: []string{"npm", "run", script.Text}})
	}
	for _, member := range value.Members {
		var lines []jsonc.Member
		if slices.Contains(r.commandGroups, member.Key) {
			lines = append([]jsonc.Member{member}, member.Value.Members...)
		} else if slices.Contains(r.commands, member.Key) {
			lines = []jsonc.Member{member}
		}
		for i := 0; i < len(lines) && !d.isSpent(file); i++ {
			for _, command := range r.commandLines(lines[i].Value, around.args) {
				run(lines[i].Start, command)
			}
		}
		if member.Value != env {
			inner := around
			inner.isServer = inner.isServer || holdsServers(member.Key)
			d.commands(r, file, doc, member.Value, &inner)
		}
	}
}

// mountOf splits a dev container's workspaceFolder. By default the project is at /workspaces/NAME.
func mountOf(folder string) (mount, subfolder string) {
	const parent = "/workspaces/"
	if below, ok := strings.CutPrefix(folder, parent); ok {
		name, subfolder, _ := strings.Cut(below, "/")
		return parent + name, subfolder
	}
	return strings.TrimSuffix(folder, "/"), ""
}

func holdsServers(key string) bool { return strings.HasSuffix(strings.ToLower(key), "servers") }

// commandLines gives each way in which agents take a command: as shell text, or as a program with its arguments.
func (r reading) commandLines(command, args *jsonc.Value) (lines []asset.Command) {
	var words []string
	for _, word := range slices.Concat([]*jsonc.Value{command}, command.Items, args.List()) {
		// VS Code can give a word as an object, to say how it is quoted.
		if word = cmp.Or(word.Get("value"), word); word.Is(jsonc.String) {
			words = append(words, r.expand(word.Text, false))
		}
	}
	switch text := command.Str(); {
	case text == "" && len(command.Items) == 0 && command.Get("value") == nil:
	case text != "" && len(args.List()) == 0:
		lines = append(lines, asset.Command{Text: r.expand(text, true)})
	case strings.Contains(text, " "):
		lines = append(lines, asset.Command{Text: r.expand(strings.Join(append([]string{text}, args.Strings()...), " "), true)})
		fallthrough
	default:
		lines = append(lines, asset.Command{Words: words})
	}
	return lines
}

// Each command has a copy of the variables and arguments around it, and each name may be looked for in every folder.
// So the work on one file is bounded, in bytes. A word, a variable or a lookup counts as itemCost more than its text.
const mostWork, itemCost = 32 << 20, 64

func (d *discovery) isSpent(file tree.Place) bool { return d.work[file] > mostWork }

func (d *discovery) spend(r reading, file tree.Place, work int) {
	if d.work[file] += work; d.isSpent(file) {
		d.unlockable(r, file, "the rest of what "+file.Name+" leads to, as it is more than can be followed")
	}
}

func (d *discovery) run(r reading, file tree.Place, command asset.Command) {
	size := len(command.Text) + len(command.Cwd)
	for _, word := range command.Words {
		size += itemCost + len(word)
	}
	for _, variable := range command.Environment.Entries() {
		size += itemCost + len(variable.Value.Text)
	}
	item := d.item(r, file)
	item.Commands = append(item.Commands, command)
	d.spend(r, file, size)
}

// environment adds the variables for folders to those that a config sets. It has every agent's, since they run each other's hooks.
func (r reading) environment(declared []*jsonc.Value) *jsonc.Value {
	env := &jsonc.Value{Kind: jsonc.Object}
	set := func(name, value string) {
		env.Members = append(env.Members, jsonc.Member{Key: name, Value: &jsonc.Value{Kind: jsonc.String, Text: value}})
	}
	for _, a := range agents {
		for _, name := range slices.Concat(a.folderVariables, a.ownVariables) {
			set(name, r.variable(name))
		}
	}
	for _, object := range declared {
		for _, member := range object.Members {
			set(member.Key, r.expand(member.Value.Str(), false))
		}
	}
	return env
}

// variable gives the value of one that is the same on every machine, or "".
func (r reading) variable(name string) string {
	for _, a := range agents {
		if slices.Contains(a.folderVariables, name) {
			return literal.PathOf(r.folder)
		} else if slices.Contains(a.ownVariables, name) {
			return literal.PathOf(r.own)
		}
	}
	switch name {
	case "HOME", "userHome":
		return "~"
	case "/", "pathSeparator":
		return "/"
	case "PWD", "cwd":
		return literal.PathOf(r.folder)
	}
	return ""
}

// expand replaces the variables that an agent replaces. In shell text it leaves the shell its own.
func (r reading) expand(text string, isShell bool) string {
	if r.mount != "" {
		const folder = "${containerWorkspaceFolder}/"
		if rest, ok := strings.CutPrefix(text, r.mount+"/"); ok {
			text = folder + rest
		}
		for _, before := range []string{" ", `"`, "="} {
			text = strings.ReplaceAll(text, before+r.mount+"/", before+folder)
		}
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		if out.WriteString(before); !found {
			return out.String()
		}
		name, length := "", 0
		inner, braced := strings.CutPrefix(after, "{")
		if end := strings.IndexAny(inner, "$}"); braced && end >= 0 && inner[end] == '}' {
			name, length = inner[:end], end+2
		} else if !braced {
			length = len(after) - len(strings.TrimLeft(after, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"))
			name = after[:length]
		}
		name, fallback, _ := strings.Cut(name, ":-")
		scheme, _, _ := strings.Cut(name, ":")
		isEditors := scheme != name && slices.Contains([]string{"env", "input", "config", "command", "workspaceFolder"}, scheme)
		switch value := r.variable(strings.TrimPrefix(name, "env:")); {
		case isShell && isEditors && value == "":
			out.WriteString("${COMPUTED}")
		case isShell && !isEditors && value != "/", name == "", value == "" && !braced:
			out.WriteString("$" + after[:length])
		default:
			out.WriteString(cmp.Or(value, fallback, shell.Unknown))
		}
		text = after[length:]
	}
}
