package shell

import (
	"slices"
	"strings"
)

// wrapper describes a program that runs the command given in its arguments.
type wrapper struct {
	subcommands int         // words before its options, as in "docker exec"
	valued      OptionNames // options that take a value
	script      OptionNames // options whose value is shell text
	inert       OptionNames // options with which nothing is run
	operands    int         // operands before the command, such as a duration
	joins       bool        // the command's words are joined and given to a shell
	permutes    bool        // options may follow operands
	remote      bool        // the command runs on another host or in a container
}

func wrapperOf(name string, args []Word) (wrapper, bool) {
	switch name {
	case "sudo", "doas", "pkexec", "run0":
		return wrapper{
			valued: "-u -g -h -p -C -D -R -r -t -T -U -a --user --group --host --prompt --close-from " +
				"--chdir --chroot --role --type --command-timeout --other-user",
			inert: "-l --list -V",
		}, true
	case "env":
		return wrapper{valued: "-u -C -S -P -a --unset --chdir --split-string --argv0"}, true
	case "command":
		return wrapper{inert: "-v -V"}, true
	case "builtin", "nohup", "setsid", "busybox", "toybox", "noglob", "nocorrect", "unbuffer", "chronic", "fakeroot", "eatmydata":
		return wrapper{}, true
	case "exec":
		return wrapper{valued: "-a"}, true
	case "time":
		return wrapper{valued: "-f -o --format --output"}, true
	case "nice", "ionice":
		return wrapper{valued: "-n -c --adjustment --class --classdata"}, true
	case "stdbuf":
		return wrapper{valued: "-i -o -e --input --output --error"}, true
	case "caffeinate":
		return wrapper{valued: "-t -w"}, true
	case "strace", "ltrace":
		return wrapper{valued: "-e -o -p -s -u -E -P"}, true
	case "unshare", "nsenter":
		return wrapper{valued: "-t -S -G --target"}, true
	case "timeout", "gtimeout":
		return wrapper{valued: "-s -k --signal --kill-after", operands: 1}, true
	case "chroot", "taskset", "chrt":
		return wrapper{valued: "--userspec --groups", operands: 1}, true
	case "flock":
		return wrapper{valued: "-w -E -c --timeout --conflict-exit-code --command", script: "-c --command", operands: 1}, true
	case "su", "runuser", "script", "sg":
		return wrapper{valued: "-c -s -g -G -u --command --shell --group --user", script: "-c --command", permutes: true}, true
	case "watch":
		return wrapper{valued: "-n --interval", joins: true}, true
	case "xargs", "gxargs":
		return wrapper{valued: "-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars " +
			"--process-slot-var"}, true
	case "parallel":
		return wrapper{valued: "-j -n -N -I -a -S --jobs", joins: true}, true
	case "ssh":
		return wrapper{valued: "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w", operands: 1, joins: true, remote: true},
			true
	case "docker", "podman", "kubectl":
		spec := wrapper{subcommands: 1, valued: "-e -u -w -n -c --env --env-file --user --workdir --namespace --container", operands: 1,
			remote: true}
		return spec, len(args) > 0 && args[0].Text == "exec"
	case "integrity":
		at := slices.IndexFunc(args, func(arg Word) bool { return arg.Text == "--" })
		return wrapper{subcommands: at}, at > 0 && slices.ContainsFunc(args[:at], func(arg Word) bool { return arg.Text == "exec" })
	}
	return wrapper{}, false
}

// Wraps reports whether all that c does is to run another command, which is listed too.
func (c *Command) Wraps() bool {
	_, ok := wrapperOf(c.Name, c.Args())
	return ok && !slices.Contains([]string{"integrity", "time", "script", "strace", "ltrace"}, c.Name)
}

// Wrapped is what a wrapper such as env, sudo or timeout runs.
type Wrapped struct {
	// Options are the wrapper's own, and Assigns the NAME=value words that it takes.
	Options []Option
	Assigns []string
	Words   []Word
	// IsScript says that the words are joined and given to a shell.
	IsScript bool
}

// Unwrap gives what a program runs on this machine. It has no words if the program is no known wrapper, or runs nothing.
func Unwrap(name string, args []Word) Wrapped {
	spec, ok := wrapperOf(name, args)
	if !ok || spec.remote {
		return Wrapped{}
	}
	inner, _ := spec.read(name, args)
	inner.IsScript = inner.IsScript || spec.joins
	return inner
}

func (spec wrapper) read(name string, words []Word) (inner Wrapped, runs bool) {
	read := Leading
	if spec.permutes {
		read = Split
	}
	args := read(words[spec.subcommands:], spec.valued)
	if args.Has(spec.inert) {
		return inner, false
	}
	if spec.operands > 0 && len(args.Operands) > 0 {
		after := Leading(args.Operands[spec.operands:], spec.valued)
		args.Options, args.Operands = append(args.Options, after.Options...), after.Operands
	}
	inner = Wrapped{Options: args.Options, Words: args.Operands}
	switch scripts := args.Values(spec.script); {
	case len(scripts) > 0:
		inner.Words, inner.IsScript = scripts[len(scripts)-1:], true
	case name == "env" && args.Has("-S --split-string"):
		inner.Words, inner.IsScript = slices.Concat([]Word{Literal("env")}, args.Values("-S --split-string"), inner.Words), true
	case name == "env" || name == "sudo":
		for len(inner.Words) > 0 && (inner.Words[0].Text == "-" || strings.Index(inner.Words[0].Text, "=") > 0) {
			inner.Assigns, inner.Words = append(inner.Assigns, inner.Words[0].Text), inner.Words[1:]
		}
	case spec.permutes && args.AfterDashes == 0:
		inner.Words = nil // the operands are a user or a file
	}
	return inner, true
}

func (w *walker) unwrap(name string, spec wrapper, words []Word, in scope) string {
	if spec.remote {
		in.origin = max(in.origin, Inferred)
	}
	inner, runs := spec.read(name, words)
	if !runs {
		return ""
	}
	args := Arguments{Options: inner.Options, Operands: inner.Words}
	if name == "env" && args.Has("-C -D --chdir") || name == "sudo" && args.Has("-D --chdir") {
		w.opaque("it runs a command in another folder")
		w.folders = []*Folder{unknownFolder()}
	}
	if spec.remote || spec.permutes || name == "chroot" || name == "sudo" && args.Has("-i --login") {
		w.folders = []*Folder{unknownFolder()}
	}
	if inner.IsScript {
		return w.shellText(inner.Words, in)
	}
	for _, assign := range inner.Assigns {
		variable, value, _ := strings.Cut(assign, "=")
		w.script.Assigned = append(w.script.Assigned, variable)
		remember(&w.vars, variable, value)
	}
	if name == "xargs" || name == "gxargs" || name == "parallel" {
		inner.Words, in.stdin = w.withInput(args, in), ""
	}
	switch {
	case len(inner.Words) == 0 && (spec.remote || spec.permutes || name == "sudo"):
		w.inferred(in.stdin, in) // With no command, these start a shell.
	case spec.joins && spec.remote:
		w.inferred(Join(inner.Words), in)
		if IsShell(ProgramName(inner.Words[0].Text)) {
			w.inferred(in.stdin, in)
		}
	case spec.joins:
		return w.shellText(inner.Words, in)
	}
	if spec.joins {
		return ""
	}
	return w.run(&Command{Assigns: inner.Assigns, Words: inner.Words}, in)
}

// withInput gives the command that xargs makes of its arguments and its input.
func (w *walker) withInput(args Arguments, in scope) []Word {
	words := slices.Clone(args.Operands)
	if len(words) == 0 {
		return nil
	}
	marks := args.Values("-I -J -i --replace")
	if len(marks) == 0 {
		return append(append(words, Literals(strings.Fields(in.stdin))...), unknownArguments)
	}
	mark, line := marks[0].Text, strings.TrimSpace(in.stdin)
	if mark == "" {
		mark = "{}"
	}
	for i, word := range words {
		if n := strings.Count(word.Text, mark); n > 0 && w.spend(n*len(line)) {
			words[i].Computed, words[i].Substituted = true, true
			if line != "" {
				words[i].Text = strings.ReplaceAll(word.Text, mark, line)
			}
		}
	}
	return words
}
