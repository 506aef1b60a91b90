package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (o *outliner) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		o.text(a.Value)
		return
	}
	value := o.text(a.Value)
	if a.Array != nil {
		var elements []*syntax.Word
		for _, each := range a.Array.Elems {
			if each.Value != nil {
				elements = append(elements, each.Value)
			}
		}
		value = o.fields(elements)
	}
	if a.Index != nil {
		o.substitutions(a.Index)
		value = values{Unknown}
	} else if a.Append {
		value = o.concat(o.get(a.Name.Value), value)
	}
	if _, again := o.vars[a.Name.Value]; !again {
		o.assigned = append(o.assigned, a.Name.Value)
	}
	o.set(a.Name.Value, value)
}

func (o *outliner) declare(cmd *syntax.DeclClause) {
	for _, a := range cmd.Args {
		if a.Name != nil && o.locals != nil && cmd.Variant.Value == "local" {
			if _, hidden := o.locals[a.Name.Value]; !hidden {
				o.locals[a.Name.Value] = o.get(a.Name.Value)
			}
		}
		o.assign(a)
	}
}

func (o *outliner) call(call *syntax.CallExpr, step Step) values {
	var lists values
	if len(call.Args) > 0 {
		lists = o.fields(call.Args)
	}
	before := map[string]values{}
	for _, a := range call.Assigns {
		if a.Name != nil && lists != nil {
			before[a.Name.Value] = o.get(a.Name.Value)
		}
		o.assign(a)
	}
	var readings []func() values
	for _, list := range union(nil, lists) {
		words := splitFields(list)
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, emptyField, "")
		}
		readings = append(readings, func() values { return o.command(words, step) })
	}
	out := o.either(false, readings...)
	for name, value := range before {
		o.set(name, value)
	}
	return out
}

// command does what the shell's own commands do to its state, and hands the others to the host.
func (o *outliner) command(words []string, step Step) values {
	if len(words) > 1 && (words[0] == "builtin" || words[0] == "command") && !strings.HasPrefix(words[1], "-") {
		words = words[1:]
	} else if len(words) > 0 && o.functions[words[0]] != nil && !o.functions[words[0]].running {
		return o.invoke(o.functions[words[0]], words[1:])
	}
	if len(words) == 0 {
		return nil
	}
	step.Words, step.Folders, step.Variables, step.File, step.Line = Literals(words), o.get("PWD"), o.environment, o.file, o.line
	step.Assigned = o.assigned
	args := Leading(step.Words[1:], "")
	switch words[0] {
	case "cd", "pushd", "popd":
		o.changeFolder(words[0], args)
	case "source", ".":
		o.include(step, args.Operands)
	case "eval":
		o.evaluate(Join(args.Operands))
	case "trap":
		if len(args.Operands) > 1 {
			o.scoped(func() { o.evaluate(args.Operands[0].Text) })
		}
	case "set":
		if at := slices.Index(words, "--"); at > 0 || len(words) > 1 && strings.IndexAny(words[1], "-+") != 0 {
			o.set(positional, values{strings.Join(words[max(at, 0)+1:], fieldBreak)})
		}
	case "shift":
		o.set(positional, o.get(positional).each(func(list string) string { return shifted(list, append(words, "1")[1]) }))
	case "read", "mapfile", "readarray", "getopts":
		for _, name := range append(words[1:], "REPLY", "OPTARG") {
			if syntax.ValidName(name) {
				o.set(name, values{Unknown})
			}
		}
	case "printf":
		if len(words) < 3 || words[1] != "-v" {
			return o.output(step.Words)
		}
		o.set(words[2], values{Unknown})
	case ":", "true", "false", "exit", "return", "break", "continue", "unset", "test", "[", "shopt", "umask", "wait":
	case "alias":
		o.unfollowed("an alias")
	default:
		o.Run(step)
		return o.output(step.Words)
	}
	return nil
}

// environment is what a command is given. Each variable that the script set may have been exported.
func (o *outliner) environment(name string) []string { return o.get(name) }

func shifted(list, count string) string {
	words := splitFields(list)
	n, err := strconv.Atoi(count)
	if n = min(n, len(words)); err != nil || n < 0 || slices.Contains(words[:n], Unknown) {
		return Unknown
	}
	return strings.Join(words[n:], fieldBreak)
}

func (o *outliner) evaluate(text string) {
	if strings.TrimSpace(text) == Unknown {
		o.unfollowed("computed shell text")
	} else {
		o.source(Source{Text: text})
	}
}

func (o *outliner) invoke(f *function, args []string) values {
	file, line, evaluated, locals := o.file, o.line, o.evaluated, o.locals
	o.file, o.evaluated, o.locals = f.file, f.evaluated, map[string]values{positional: o.get(positional)}
	f.called, f.running = true, true
	o.set(positional, values{strings.Join(args, fieldBreak)})
	out := o.stmt(f.body)
	for name, hidden := range o.locals {
		o.set(name, hidden)
	}
	o.file, o.line, o.evaluated, o.locals, f.running = file, line, evaluated, locals, false
	return out
}

func (o *outliner) include(step Step, operands []Word) {
	if len(operands) == 0 {
		return
	}
	step.Words = operands
	for _, script := range o.Include(step) {
		if slices.Contains(o.included, script.Name) {
			continue
		}
		outer := o.get(positional)
		if o.included = append(o.included, script.Name); len(operands) > 1 {
			o.set(positional, values{strings.Join(Texts(operands[1:]), fieldBreak)})
		}
		o.source(script)
		if o.included = o.included[:len(o.included)-1]; len(operands) > 1 {
			o.set(positional, outer)
		}
	}
}

func (o *outliner) changeFolder(command string, args Arguments) {
	from, stacks := o.get("PWD"), union(o.get(folderStack), nil)
	var to values
	switch {
	case command == "popd":
		to = stacks.each(func(stack string) string { return element(stack, "0", 0) })
		to = slices.DeleteFunc(to, func(folder string) bool { return folder == "" })
		o.set(folderStack, stacks.each(func(stack string) string { return shifted(stack, "1") }))
	case len(args.Operands) == 0:
		to = values{"~"}
	case args.Operands[0].Text == "-":
		to = o.get("OLDPWD")
	default:
		to = o.resolve(args.Operands[0].Text)
		if args.Has("-P") {
			to = to.each(o.real)
		}
	}
	if command == "pushd" && args.Has("-n") {
		from = to
	}
	if command == "pushd" {
		o.set(folderStack, o.concat(o.concat(from, values{fieldBreak}), stacks))
	}
	if args.Has("-n") || len(to) == 0 {
		return
	}
	// Where the change fails, the script goes on in the folder that it was in.
	if slices.ContainsFunc(to, func(folder string) bool { return folder == Unknown || !o.IsFolder(folder) }) {
		to = union(to, from)
	}
	o.set("OLDPWD", from)
	o.set("PWD", to)
}

// resolve makes a path absolute, from each working folder.
func (o *outliner) resolve(name string) values {
	return o.get("PWD").each(func(folder string) string {
		whole := name
		if !path.IsAbs(name) && strings.IndexAny(name, "~{") != 0 {
			whole = folder + "/" + name
		}
		if strings.ContainsAny(whole, Unknown+"*?") || !o.Spend(len(whole)+stepCost) {
			return Unknown
		}
		return clean(whole)
	})
}

func (o *outliner) real(name string) string {
	if name == Unknown {
		return name
	}
	return o.Real(name)
}

// clean is path.Clean, but ".." does not eat the start of a path, such as Root or "~".
func clean(name string) string {
	cut := strings.IndexByte(name[min(1, len(name)):]+"/", '/') + min(1, len(name))
	if rest := path.Clean("." + name[cut:]); rest != "." {
		return name[:cut] + "/" + rest
	}
	return name[:cut]
}

// Dir is the folder around a path of an outline.
func Dir(name string) string {
	if strings.Contains(name, Unknown) {
		return Unknown
	} else if strings.HasPrefix(name, Root) {
		return clean(name + "/..")
	}
	return path.Dir(strings.TrimSuffix(name, "/"))
}

// output gives what the programs print with which a script finds its way.
func (o *outliner) output(words []Word) values {
	args := Leading(words[1:], "-C")
	operands := Texts(args.Operands)
	switch name := ProgramName(words[0].Text); {
	case name == "pwd" && args.Has("-P"):
		return o.get("PWD").each(o.real)
	case name == "pwd":
		return o.get("PWD")
	case len(operands) == 0:
	case name == "echo" && !slices.ContainsFunc(words, func(word Word) bool { return strings.Contains(word.Text, `\`) }):
		return values{Join(args.Operands) + "\n"}
	case name == "printf" && len(operands) == 2 && (operands[0] == "%s" || operands[0] == `%s\n`):
		return values{operands[1]}
	case name == "dirname":
		return values{Dir(operands[0])}
	case name == "basename" && !strings.HasSuffix(operands[0], Root):
		return values{strings.TrimSuffix(path.Base(operands[0]), append(operands, "")[1])}
	case name == "realpath" || name == "readlink" || name == "greadlink" || name == "grealpath":
		return o.resolve(operands[0]).each(o.real)
	case name == "which" || name == "command" && args.Has("-v") || name == "type" && args.Has("-p -P"):
		return values{operands[0]}
	case name == "git" && slices.Equal(operands, []string{"rev-parse", "--show-toplevel"}):
		return values{o.Top()}
	}
	return values{Unknown}
}
