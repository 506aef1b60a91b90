package reach

import (
	"path"
	"slices"
	"strings"
)

// operands drops the options, and any of the given subcommands, from the front of a command line.
func operands(args []string, subcommands ...string) []string {
	for len(args) > 0 {
		switch word := args[0]; {
		case len(word) == 2 && word[0] == '-' && word != "-r" && len(args) > 1 && isScript(args[1]):
			args = args[1:] // to another runner than the one that gives it a value, the letter is a switch
		case slices.Contains(valueOptions, word) || slices.Contains(preloads, word):
			args = args[min(2, len(args)):]
		case strings.HasPrefix(word, "-") || slices.Contains(subcommands, word) || strings.Trim(word, "0123456789") == "":
			args = args[1:]
		default:
			return args
		}
	}
	return nil
}

// scriptOperands is operands for a runner that takes a script. If the first is no script
// and the next one is, the first was the value of an option that is not known here.
func scriptOperands(args []string, subcommands ...string) []string {
	first := operands(args, subcommands...)
	for rest := first; len(rest) > 0 && len(rest) < len(args); rest = operands(rest[1:]) {
		if isScript(rest[0]) {
			return rest
		}
		option, isFolder := args[len(args)-len(rest)-1], strings.Contains(rest[0], "/") && path.Ext(rest[0]) == ""
		if isFolder || !strings.HasPrefix(option, "-") || strings.Contains(option, "=") || slices.Contains([]string{"--", "-m", "-e", "--eval", "--run"}, option) {
			break
		}
	}
	return first
}

// optionValues returns the values of options written as "--name value" or "--name=value".
func optionValues(args []string, names ...string) (values []string) {
	for i, word := range args {
		if name, value, joined := strings.Cut(word, "="); slices.Contains(names, name) && joined {
			values = append(values, value)
		} else if slices.Contains(names, word) && i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}

func optionValue(args []string, names ...string) string {
	return append(optionValues(args, names...), "")[0]
}
