// Package secret tells secrets from other values, and is the one place that redacts.
//
// It serves two needs that pull apart. A digest must survive rotating a secret and no other edit, so [Strip] and
// [StripFile] remove only what can neither steer nor run anything. A report must leak nothing, so [Mask] and [Spec]
// hide more, though never code.
package secret

import (
	"slices"
	"strings"
)

// hidden stands where a secret was.
const hidden = "[secret]"

// Strip replaces each literal secret in value by "[secret]". The name is that
// of the variable, header, flag or option that holds value, or empty.
//
// References, paths, URLs and shell syntax always stay. literal reports that
// value held a real secret and not a placeholder, even one that had to stay.
func Strip(name, value string) (stripped string, literal bool) {
	spans := find(name, value)
	for _, s := range spans {
		literal = literal || !s.doubtful && !placeholder(value[s.start:s.end])
	}
	return replace(value, slices.DeleteFunc(spans, func(s span) bool { return !s.inert })), literal
}

func find(name, value string) []span {
	f := finder{text: value}
	f.wholeValue(name)
	f.embedded()
	f.tokens()
	return f.spans
}

// StripArgs is [Strip] for a command line, where a flag names the next argument.
func StripArgs(args []string) (stripped []string, literal bool) {
	stripped = slices.Clone(args)
	for i, arg := range args {
		name, start := nameOfArgument(args, i)
		value, found := Strip(name, arg[start:])
		stripped[i], literal = arg[:start]+value, literal || found
	}
	return stripped, literal
}

// Mask hides, for display, what [Strip] would, the values that their line labels as secrets, keys in a URL's path,
// well-known token shapes and the bodies of private keys. It keeps the number of lines and takes linear time.
func Mask(text string) string { return replace(text, masked(text)) }

// MaskValues is [Mask] for a text that is hashed and not shown. It keeps a URL's path, which says where the URL leads.
func MaskValues(text string) string {
	return replace(text, slices.DeleteFunc(masked(text), func(s span) bool { return s.inURL }))
}

func masked(text string) []span {
	f := finder{text: text}
	f.embedded()
	f.labelled()
	f.tokens()
	return slices.DeleteFunc(f.spans, func(s span) bool { return s.variable || needsReview(text[s.start:s.end]) })
}

// nameOfArgument returns the flag whose value args[i] may be, or "", and where in args[i] that value starts.
func nameOfArgument(args []string, i int) (name string, start int) {
	if start := PasswordInArgument(args, i); start >= 0 {
		return "--password", start
	} else if i > 0 && isFlag(args[i-1]) {
		return args[i-1], 0
	}
	return "", 0
}

func isFlag(arg string) bool {
	return len(arg) > 2 && arg[0] == '-' && skip(arg, 0, isNameByte) == len(arg)
}

// replace puts the fixed text in place of each span, merging those that overlap.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, s := range spans {
		if s.start >= done && s.start < s.end {
			out.WriteString(text[done:s.start])
			out.WriteString(hidden)
		}
		if s.start < s.end {
			done = max(done, s.end)
		}
	}
	out.WriteString(text[done:])
	return out.String()
}
