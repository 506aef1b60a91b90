package shell

import (
	"slices"
	"strings"
)

// OptionNames are options as a manual lists them, with spaces between: "-o --output".
type OptionNames string

// Has reports whether name is one of them, in full.
func (names OptionNames) Has(name string) bool {
	for each := range strings.FieldsSeq(string(names)) {
		if each == name {
			return true
		}
	}
	return false
}

// Option is one flag, written -x or --name, with its value if it takes one.
type Option struct {
	Name  string
	Value Word
}

// Arguments are a command's arguments as getopt reads them.
type Arguments struct {
	Options  []Option
	Operands []Word
	// AfterDashes counts the operands that follow "--".
	AfterDashes int
}

// Split reads options wherever they stand. valued lists the options that take
// a value, as in "-o --output".
func Split(words []Word, valued OptionNames) Arguments {
	var all Arguments
	for len(words) > 0 {
		run, dashes := leading(words, valued)
		all.Options = append(all.Options, run.Options...)
		if dashes || len(run.Operands) == 0 {
			all.Operands, all.AfterDashes = append(all.Operands, run.Operands...), len(run.Operands)
			break
		}
		all.Operands, words = append(all.Operands, run.Operands[0]), run.Operands[1:]
	}
	return all
}

// Leading is Split for a program whose options end at its first operand.
func Leading(words []Word, valued OptionNames) Arguments {
	args, _ := leading(words, valued)
	return args
}

func leading(words []Word, valued OptionNames) (args Arguments, dashes bool) {
	for len(words) > 0 && len(words[0].Text) > 1 && words[0].Text[0] == '-' && !dashes {
		word := words[0]
		words = words[1:]
		add := func(name, attached string, hasValue bool) {
			value := Word{Text: attached, Source: attached, Computed: word.Computed}
			if !hasValue && len(words) > 0 && valued.Has(name) {
				value, words = words[0], words[1:]
			}
			args.Options = append(args.Options, Option{name, value})
		}
		switch text := word.Text; {
		case text == "--":
			dashes = true
		case text[1] == '-' || len(text) > 2 && valued.Has(text): // the latter as in java -cp
			add(strings.Cut(text, "="))
		default:
			for i := 1; i < len(text); i++ {
				name := "-" + text[i:i+1]
				if i+1 < len(text) && valued.Has(name) {
					add(name, text[i+1:], true)
					break
				}
				add(name, "", false)
			}
		}
	}
	args.Operands = words
	return args, dashes
}

// Is reports whether the option is one of names, as in "-f --force". A long
// option may be cut short, as GNU programs and git allow.
func (o Option) Is(names OptionNames) bool {
	if len(o.Name) > 2 && o.Name[1] == '-' {
		return strings.Contains(string(names), o.Name)
	}
	return names.Has(o.Name)
}

// Has reports whether one of names was given.
func (a Arguments) Has(names OptionNames) bool { return len(a.Values(names)) > 0 }

// Values gives the value of each use of one of names.
func (a Arguments) Values(names OptionNames) []Word {
	var values []Word
	for _, option := range a.Options {
		if option.Is(names) {
			values = append(values, option.Value)
		}
	}
	return values
}

// Git is a git command, taken apart.
type Git struct {
	// Global holds the options before the subcommand.
	Global     Arguments
	Subcommand string
	Args       []Word
}

// Git takes c apart if it runs git.
func (c *Command) Git() (Git, bool) {
	if sub, ok := strings.CutPrefix(c.Name, "git-"); ok {
		return Git{Subcommand: sub, Args: c.Args()}, true
	}
	if c.Name != "git" {
		return Git{}, false
	}
	git := Git{Global: Leading(c.Args(), "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source")}
	if rest := git.Global.Operands; len(rest) > 0 {
		git.Subcommand, git.Args = rest[0].Text, rest[1:]
	}
	return git, true
}

// FindRoots parts the arguments of find into its starting points and its expression.
func FindRoots(args []Word) (roots, expression []Word) {
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-X", "-d", "-s", "-x", "-O1", "-O2", "-O3", "--"},
		args[0].Text) {
		args = args[1:]
	}
	n := 0
	for n < len(args) && !strings.HasPrefix(args[n].Text, "-") && !slices.Contains([]string{"(", "!"}, args[n].Text) {
		n++
	}
	if n == 0 {
		return []Word{Literal(".")}, args
	}
	return args[:n], args[n:]
}
