package opencode

import (
	"slices"
	"strings"
)

// LoadsNoProject reports whether a command line has V1 and V2 alike do something that reads no project's configuration.
func LoadsNoProject(command []string) bool {
	program, args := strings.ToLower(baseName(command[0])), command[1:]
	if !slices.Contains([]string{"opencode", "opencode.exe", "opencode.cmd"}, program) || len(args) == 0 {
		return false
	}
	words, last := args[:len(args)-1], args[len(args)-1]
	isFlag := func(word string) bool { return strings.HasPrefix(word, "-") }
	switch last {
	case "--version", "-v":
		return len(words) == 0
	case "--help", "-h":
		return !slices.ContainsFunc(words, isFlag) // a flag could take it for its value
	}
	return args[0] == "upgrade"
}
