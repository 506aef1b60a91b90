package launcher

import (
	"slices"
	"strings"

	"integrity/audit/store"
	"integrity/scan/shell"
)

// options lists what a launcher takes. Any other option makes its command unpinnable, since it may change what is fetched.
type options struct {
	// switches and valued are those that are understood, or that change nothing about what runs.
	switches, valued shell.OptionNames
	// refused are others that take a value. They are listed so that their value is not taken for a package.
	refused shell.OptionNames
}

// read takes the options at the front of words, and past each of the subcommands, which must all be there.
func (o options) read(words []shell.Word, subcommands ...string) (all shell.Arguments, found bool) {
	for {
		args := shell.Leading(words, o.valued+" "+o.refused)
		all.Options, all.Operands = append(all.Options, args.Options...), args.Operands
		if len(subcommands) == 0 {
			return all, true
		}
		if len(args.Operands) == 0 || args.Operands[0].Text != subcommands[0] {
			return all, false
		}
		words, subcommands = args.Operands[1:], subcommands[1:]
	}
}

// refuseUnknown refuses the command if it has an option that is not understood. The option's value is never named.
func (o options) refuseUnknown(c *Command, args shell.Arguments) {
	for _, option := range args.Options {
		if !o.valued.Has(option.Name) && !o.switches.Has(option.Name) {
			c.Refuse("it has the option " + store.ShownSpec(option.Name))
		}
	}
}

// values has no abbreviations, and reads -p=x as -p x.
func values(args shell.Arguments, names shell.OptionNames) (found []string) {
	for _, option := range args.Options {
		if names.Has(option.Name) {
			found = append(found, strings.TrimPrefix(option.Value.Text, "="))
		}
	}
	return found
}

func has(args shell.Arguments, names shell.OptionNames) bool {
	return slices.ContainsFunc(args.Options, func(option shell.Option) bool { return names.Has(option.Name) })
}

func last(args shell.Arguments, names shell.OptionNames) string {
	if found := values(args, names); len(found) > 0 {
		return found[len(found)-1]
	}
	return ""
}

func texts(words []shell.Word) (all []string) {
	for _, word := range words {
		all = append(all, word.Text)
	}
	return all
}

const (
	digits       = "0123456789"
	alphanumeric = digits + "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func madeOf(text, characters string) bool { return strings.Trim(text, characters) == "" }

func startsAlphanumeric(text string) bool { return text != "" && madeOf(text[:1], alphanumeric) }
