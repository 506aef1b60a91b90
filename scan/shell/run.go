package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// IsShell reports whether a program is a shell that takes a script as sh does.
func IsShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh", "mksh", "ash", "fish", "csh", "tcsh", "rbash"}, name)
}

// takesNoCommand lists programs whose arguments are always data.
var takesNoCommand = []string{
	"grep", "egrep", "fgrep", "rg", "ag", "ack", "man", "info", "help", "which", "whereis", "type", "whatis", "apropos",
	"tldr", "ls", "head", "tail", "wc", "less", "more", "sed", "jq", "yq", "curl", "wget", "gh", "bd", "test", "[", "touch",
	"mkdir", "cp", "mv", "rm", "ln", "diff", "sort", "cut", "tr", "alias", "export", "declare", "local", "apt", "apt-get",
	"brew", "dnf", "pip", "pip3", "pgrep", "pkill", "dcg", ":", "true", "false",
}

// TakesNoCommand reports whether a program's arguments are always data.
func TakesNoCommand(name string) bool { return slices.Contains(takesNoCommand, name) }

// unknownArguments stands for what xargs and its like add to a command.
var unknownArguments = Word{Text: "$@", Source: "$@", Computed: true, Substituted: true}

// run records a command and all that it runs in turn.
func (w *walker) run(c *Command, in scope) string {
	if len(c.Words) == 0 || !w.descend(&in) || !w.spend(8*len(c.Words)) {
		return ""
	}
	c.Name, c.Origin, c.Wrapper = ProgramName(c.Words[0].Text), in.origin, in.wrapper
	if source := c.Words[0].Source; len(source) > 3 && source[1:3] == `:\` {
		c.Name = ProgramName(source) // On Windows the backslashes of C:\Git\git.exe are not escapes.
	}
	c.Folders, c.Input, c.Upstream = w.folders, in.stdin, in.upstream
	w.script.Commands = append(w.script.Commands, c)
	w.follow(c)
	in.wrapper = c
	args := c.Args()
	switch c.Name {
	case "echo", "printf", "cat", "tee":
		return w.output(c, in)
	case "which":
		return Join(args)
	case "cd", "pushd":
		if in.inLoop {
			w.opaque("it changes folder in a loop")
		}
	case "read", "unset":
		for _, name := range args {
			w.script.Assigned = append(w.script.Assigned, name.Text)
		}
	case "eval":
		if len(args) > maxDepth && !slices.ContainsFunc(args[:maxDepth], func(arg Word) bool { return arg.Text != "eval" }) {
			w.overLimit = true // Found here, this saves parsing the rest once for each level.
		}
		return w.shellText(Leading(args, "").Operands, in)
	case "trap":
		if operands := Leading(args, "").Operands; len(operands) > 1 {
			w.later(in, func(in scope) { w.shellText(operands[:1], in) })
		}
	case "source", ".":
		w.inferred(w.input(args, in), in)
	case "builtin", "command":
		return w.other(c, in)
	default:
		in.process = c
		return w.apart(in, func(in scope) string { return w.other(c, in) })
	}
	return ""
}

// IntegrityNames lists what our own program goes by, as a file and as an npm package.
var IntegrityNames = []string{"integrity", "integrity.js", "opencode-integrity", "opencode-integrity-lock"}

func (w *walker) other(c *Command, in scope) string {
	args := c.Args()
	switch {
	case c.Name == "find":
		w.find(args, in)
		return ""
	case c.Name == "git":
		w.git(c, in)
		return ""
	case IsShell(c.Name):
		return w.shell(args, in)
	}
	if spec, ok := wrapperOf(c.Name, args); ok {
		return w.unwrap(c.Name, spec, args, in)
	}
	if language := languageOf(c.Name); language != "" {
		w.interpreter(language, args, in)
	} else if text := w.files[path.Clean(c.Words[0].Text)]; text != "" && strings.Contains(c.Words[0].Text, "/") {
		w.inferred(text, in)
	} else if !slices.Contains(takesNoCommand, c.Name) {
		// No table of wrappers is complete: "uv run rm -rf x" runs rm as well.
		at := slices.IndexFunc(args, func(arg Word) bool {
			name, _, _ := strings.Cut(ProgramName(arg.Text), "@")
			return slices.Contains([]string{"git", "rm", "find", "dd", "sudo", "opencode", "opencode-ai"}, name) ||
				slices.Contains(IntegrityNames, name) || IsShell(name) || languageOf(name) != ""
		})
		if at >= 0 && at < len(args)-1 && in.origin != Guessed {
			in.origin = Guessed
			w.mayBeIn(unknownFolder())
			w.run(&Command{Words: args[at:]}, in)
		}
	}
	return ""
}

// output gives what the programs that only pass text on would print.
func (w *walker) output(c *Command, in scope) string {
	args := c.Args()
	switch c.Name {
	case "echo":
		for len(args) > 0 && slices.Contains([]string{"-n", "-e", "-E", "-ne", "-en"}, args[0].Text) {
			args = args[1:]
		}
		text := Join(args) + "\n"
		if unescaped := unescape(text); unescaped != text {
			return text + unescaped // Shells differ on which of the two they print.
		}
		return text
	case "printf":
		return w.printf(Leading(args, "-v").Operands)
	case "tee":
		for _, file := range Split(args, "").Operands {
			remember(&w.files, path.Clean(file.Text), in.stdin)
		}
		return in.stdin
	}
	return w.input(Split(args, "").Operands, in)
}

func (w *walker) printf(operands []Word) string {
	if len(operands) == 0 {
		return ""
	}
	format, values := operands[0].Text, []string{}
	for _, operand := range operands[1:] {
		values = append(values, operand.Text)
	}
	// A width such as %999999s would have to be paid for in memory.
	for _, verb := range strings.Split(format, "%")[1:] {
		if len(verb)-len(strings.TrimLeft(verb, "0123456789+- ")) > 3 {
			return Join(operands[1:])
		}
	}
	var out strings.Builder
	for {
		text, used, err := expand.Format(&expand.Config{}, format, values)
		if err != nil {
			return Join(operands[1:])
		}
		out.WriteString(text)
		if values = values[used:]; used == 0 || len(values) == 0 || !w.spend(len(text)+len(format)) {
			return out.String()
		}
	}
}

// input gives the known text of the file that operands start with, or of standard input.
func (w *walker) input(operands []Word, in scope) string {
	if len(operands) == 0 || slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0"}, operands[0].Text) {
		return in.stdin
	}
	if text, ok := w.files[operands[0].Text]; ok {
		return text
	}
	return w.files[path.Clean(operands[0].Text)]
}

// shellText reads words that are joined and handed to a shell.
func (w *walker) shellText(words []Word, in scope) string {
	if in.origin == Written && slices.ContainsFunc(words, func(word Word) bool { return word.Computed }) {
		w.opaque("it runs computed text as a script")
	}
	return w.source(Join(words), in)
}

// inferred reads a script that says nothing of the command line's own syntax or files.
func (w *walker) inferred(text string, in scope) {
	if text == "" {
		return
	}
	opaque := w.script.Opaque
	in.origin, in.stdin = max(in.origin, Inferred), ""
	w.source(text, in)
	w.script.Opaque = opaque
}

// ScriptSource says where a shell takes its script from.
type ScriptSource int

// The sources. Of an InlineScript the first operand is the text, and of a ScriptFile the path.
const (
	NoScript ScriptSource = iota
	InlineScript
	ScriptFile
	StandardInput
)

// ShellArguments reads the arguments of sh and the like.
func ShellArguments(args []Word) (source ScriptSource, operands []Word) {
	inline, fromStdin := false, false
	for len(args) > 0 && len(args[0].Text) > 1 && strings.ContainsAny(args[0].Text[:1], "-+") {
		flag := args[0].Text
		if flag == "--version" || flag == "--help" {
			return NoScript, nil
		}
		args = args[1:]
		short := flag[1] != '-'
		inline = inline || short && strings.Contains(flag, "c") || flag == "--command"
		fromStdin = fromStdin || short && strings.Contains(flag, "s")
		if len(args) > 0 && (short && strings.ContainsAny(flag, "oO") || slices.Contains([]string{"--rcfile", "--init-file"}, flag)) {
			args = args[1:]
		}
	}
	switch {
	case len(args) == 0 || fromStdin && !inline:
		return StandardInput, nil
	case inline:
		return InlineScript, args
	}
	return ScriptFile, args
}

func (w *walker) shell(args []Word, in scope) string {
	source, args := ShellArguments(args)
	switch source {
	case NoScript:
		return ""
	case InlineScript:
		for i, arg := range args[1:] {
			remember(&w.vars, strconv.Itoa(i), arg.Text)
		}
		if len(args) > 2 {
			remember(&w.vars, "@", Join(args[2:]))
			remember(&w.vars, "*", w.vars["@"])
		}
		return w.shellText(args[:1], in)
	}
	if in.origin == Written && (len(args) == 0 || args[0].Text == "-") {
		w.opaque("it feeds a script to a shell")
	}
	w.inferred(w.input(args, in), in)
	return ""
}

// find records the commands of -exec and the like, once for each starting point.
func (w *walker) find(args []Word, in scope) {
	roots, rest := FindRoots(args)
	for {
		at := slices.IndexFunc(rest, func(arg Word) bool {
			return slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, arg.Text)
		})
		if at < 0 {
			return
		}
		rest = rest[at+1:]
		end := 0
		for end < len(rest) && rest[end].Text != ";" && (rest[end].Text != "+" || end == 0 || rest[end-1].Text != "{}") {
			end++
		}
		for _, root := range roots {
			if w.overLimit {
				return
			}
			found := root
			found.Text, found.Rest, found.Computed = root.Text+"/{}", root.Rest+"/{}", true
			words := slices.Clone(rest[:end])
			for i := range words {
				if words[i].Text == "{}" {
					words[i] = found
				}
			}
			w.run(&Command{Words: words}, in)
		}
		rest = rest[end:]
	}
}

// git records what an alias given with -c, or a subcommand that takes a command, runs.
func (w *walker) git(c *Command, in scope) {
	git, _ := c.Git()
	if len(git.Global.Options) > 0 || git.Subcommand == "submodule" {
		w.mayBeIn(unknownFolder())
	}
	for _, setting := range git.Global.Values("-c") {
		key, value, _ := strings.Cut(setting.Text, "=")
		if strings.EqualFold(key, "alias."+git.Subcommand) {
			text, isShell := strings.CutPrefix(value, "!")
			if !isShell {
				text = "git " + text
			}
			w.inferred(text+" "+Join(git.Args), in)
		} else if slices.Contains([]string{
			"core.pager", "core.editor", "core.sshcommand", "core.fsmonitor", "diff.external", "sequence.editor",
		}, strings.ToLower(key)) {
			w.inferred(value, in)
		}
	}
	switch git.Subcommand {
	case "submodule", "bisect":
		if rest := Leading(git.Args, "").Operands; len(rest) > 1 && slices.Contains([]string{"foreach", "run"}, rest[0].Text) {
			w.shellText(Leading(rest[1:], "").Operands, in)
		}
	case "rebase":
		for _, text := range Split(git.Args, "-x --exec").Values("-x --exec") {
			w.shellText([]Word{text}, in)
		}
	}
}
