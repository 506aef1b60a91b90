package reach

import (
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/reach/literal"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

func (f *follower) wrapped(dir tree.Place, inner shell.Wrapped) {
	defer f.keep()()
	for _, assignment := range inner.Assigns {
		name, value, _ := strings.Cut(assignment, "=")
		f.setVariable(name, value)
	}
	if inner.IsScript {
		f.shellText(dir, shell.Join(inner.Words))
	} else {
		f.command(dir, inner.Words)
	}
}

// wrapperFolder applies the options of a wrapper that change what its command finds.
func (f *follower) wrapperFolder(dir tree.Place, name string, inner shell.Wrapped) tree.Place {
	options := shell.Arguments{Options: inner.Options}
	switch name {
	case "env":
		return f.within(dir, options, "-C --chdir")
	case "sudo", "run0":
		return f.within(dir, options, "-D --chdir")
	case "xargs", "gxargs", "parallel":
		inner.Words = append(inner.Words, shell.Literal(shell.Unknown))
		f.command(dir, inner.Words)
	case "chroot", "nsenter":
		f.unknown("what " + name + " runs in another root")
	}
	return dir
}

func (f *follower) likeEnv(c invocation) {
	inner := shell.Unwrap("env", c.words[1:])
	inner.IsScript = inner.IsScript || c.name == "cross-env-shell"
	f.wrapped(c.dir, inner)
}

func (f *follower) shell(c invocation) {
	source, operands := shell.ShellArguments(c.words[1:])
	if len(operands) > 1 && operands[0].Text == "-" {
		operands = operands[1:]
	}
	switch source {
	case shell.InlineScript:
		f.shellText(c.dir, operands[0].Text, shell.Texts(operands[1:])...)
	case shell.ScriptFile:
		f.scriptIn(inShell, c.dir, operands[0].Text, operands[1:]...)
		if IsScript(c.target()) && c.target() != operands[0].Text { // shells differ in which options take a value
			f.scriptIn(inShell, c.dir, c.target(), c.Operands[1:]...)
		}
	case shell.StandardInput:
		f.standardInput(inShell, c.dir)
	case shell.NoScript:
	}
	for _, file := range values(c.Arguments, "--rcfile --init-file") {
		f.scriptIn(inShell, c.dir, file)
	}
}

// windowsShell reads cmd /c, which takes a command as words or as one text.
func (f *follower) windowsShell(c invocation) {
	if at := slices.IndexFunc(c.words, func(word shell.Word) bool { return tree.IsOneOf(word.Text, "/c", "-c", "/k") }); at >= 0 {
		f.wrapped(c.dir, shell.Wrapped{Words: c.words[at+1:], IsScript: len(c.words) == at+2})
	} else {
		f.interpreter(c)
	}
}

// shellText follows shell text that is part of something else. Its arguments start with $0.
func (f *follower) shellText(dir tree.Place, text string, arguments ...string) {
	if strings.TrimSpace(text) != shell.Unknown {
		f.outline(dir, shell.Source{Text: f.spliceFiles(text)}, arguments)
	} else {
		f.cannotFollow("computed shell text")
	}
}

// spliceFiles puts in the text of each {file:}, as the agent does. One that stands for a secret is not locked, yet may hold a command.
func (f *follower) spliceFiles(text string) string {
	config := f.declared.Config
	if config == nil || f.at.file != config.Place {
		return text
	}
	for _, path := range jsonc.FileReferences(text) {
		file, value := f.Locate(config.Dir, path, jsonc.ExpandEnv(path, f.Env)), shell.Unknown
		if !f.spend(len(text)) {
			break
		} else if slices.Contains(f.item.Content, file) && f.Tracked(file) {
			value = strings.TrimSpace(string(f.readScript(file)))
		} else {
			f.cannotFollow("a {file:} that is spliced into shell text")
		}
		if reference := "{file:" + path + "}"; f.spend(strings.Count(text, reference) * len(value)) {
			text = strings.ReplaceAll(text, reference, value)
		}
	}
	return text
}

// outline follows each command of a script, unless that was done with the same arguments and variables.
func (f *follower) outline(dir tree.Place, script shell.Source, arguments []string) {
	defer f.keep()()
	inherited, read := f.at.variables, map[string][]string{}
	key := strings.Join(append([]string{f.Resolve(dir).Real, f.mode(), script.Name, script.Text}, arguments...), "\x00")
	if script.Name != "" { // by its real path, since a link to a folder around it gives it any number of names
		key = strings.Join(append([]string{f.Resolve(dir).Real, f.mode(), f.Resolve(f.at.file).Real}, arguments[1:]...), "\x00")
	}
	for _, earlier := range f.outlined[key] {
		same := f.spend(commandCost + 16*len(earlier))
		for name, values := range earlier {
			same = same && slices.Equal(values, inherited(name))
		}
		if same || f.work > mostWork {
			return
		}
	}
	if !f.descend() {
		return
	}
	f.outlined[key] = append(f.outlined[key], read)
	f.at.inScript = true
	start := shell.Start{Folder: literal.PathOf(dir), Arguments: arguments, Assigned: f.at.assignments}
	start.Variables = func(name string) []string {
		read[name] = inherited(name)
		return read[name]
	}
	shell.Outline(script, start, shellHost{f, f.at})
}

// shellHost follows what the outline of one script finds.
type shellHost struct {
	f     *follower
	outer location
}

// moveTo puts the follower at a line of a script. Text with no file stays where it is written.
func (h shellHost) moveTo(file string, line int) {
	if h.f.at = h.outer; file != "" {
		h.f.at.file, h.f.at.line, h.f.at.inFile = h.place(file), line, true
	}
}

func (h shellHost) place(path string) tree.Place { return h.f.place(h.f.Project(), path) }

// folders gives the step's working folders, and leaves the follower at the step.
func (h shellHost) folders(step shell.Step) (dirs []tree.Place) {
	h.moveTo(step.File, step.Line)
	at := &h.f.at
	at.variables, at.assignments = step.Variables, step.Assigned
	if step.Input != "" || step.InputFile != "" {
		at.input, at.inputFile = step.Input, step.InputFile
	}
	for _, folder := range step.Folders {
		if folder == shell.Unknown {
			at.lost = true
		} else {
			dirs = append(dirs, h.place(folder))
		}
	}
	return dirs
}

// Run implements shell.Host.
func (h shellHost) Run(step shell.Step) {
	for _, dir := range h.folders(step) {
		h.f.command(dir, step.Words)
	}
}

// Include implements shell.Host.
func (h shellHost) Include(step shell.Step) (scripts []shell.Source) {
	f := h.f
	for _, dir := range h.folders(step) {
		for _, file := range f.files(dir, step.Words[0].Text) {
			switch {
			case f.isMachineSetup(file):
				f.unknownTool("the machine's own set-up, which a shell sources")
			case f.Is(file, tree.File) && !f.passesOver(file):
				f.enter(file)
				scripts = append(scripts, shell.Source{Name: literal.PathOf(file), Text: string(f.readScript(file))})
			}
		}
	}
	return scripts
}

// Unfollowed implements shell.Host.
func (h shellHost) Unfollowed(file string, line int, what string) {
	h.moveTo(file, line)
	h.f.cannotFollow(what)
}

// Real implements shell.Host. A link of this machine alone is not followed.
func (h shellHost) Real(path string) string {
	if place := h.place(path); h.f.Tracked(place) {
		return literal.PathOf(h.f.Real(place))
	}
	return path
}

// IsFolder implements shell.Host, with the same answer in every clone.
func (h shellHost) IsFolder(path string) bool {
	place := h.place(path)
	return h.f.Tracked(place) && h.f.Is(place, tree.Dir)
}

// Top implements shell.Host.
func (h shellHost) Top() string { return literal.PathOf(h.f.Top()) }

// Spend implements shell.Host.
func (h shellHost) Spend(bytes int) bool { return h.f.spend(bytes) }

// isMachineSetup holds for a profile, a file of secrets or a virtual environment's script: no two machines have the same.
func (f *follower) isMachineSetup(file tree.Place) bool {
	name := file.Base()
	return !f.Top().Contains(file) ||
		!f.Tracked(file) && (strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || name == "activate")
}
