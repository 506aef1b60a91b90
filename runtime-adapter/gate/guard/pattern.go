package guard

import (
	"slices"
	"strings"

	"integrity/audit/settings/rule"
)

// argument is a word of a command or of a statement.
type argument struct {
	text     string // in lower case, unless it is an option
	isOption bool
	// mayBeValue marks the word after an option. The table does not say which options take a value, so it is tried both ways.
	mayBeValue bool
}

func readArguments(texts []string) []argument {
	args := make([]argument, len(texts))
	for i, text := range texts {
		if args[i] = (argument{text: text, isOption: len(text) > 1 && text[0] == '-'}); !args[i].isOption {
			args[i].text = strings.ToLower(text)
			args[i].mayBeValue = i > 0 && args[i-1].isOption && args[i-1].text != "--" && !strings.Contains(args[i-1].text, "=")
		}
	}
	return args
}

// term is the alternatives of one word of a pattern.
type term []string

// pattern is one of the table's patterns; services.txt explains them.
type pattern struct{ operands, present, absent []term }

// readPatterns takes the sets that a word may name with @.
func readPatterns(line string, sets map[string]term) (patterns []pattern) {
	for text := range strings.SplitSeq(line, " ; ") {
		var p pattern
		for word := range strings.FieldsSeq(text) {
			switch word[0] {
			case '!':
				p.absent = append(p.absent, strings.Split(word[1:], "|"))
			case '-', '~':
				p.present = append(p.present, strings.Split(strings.TrimPrefix(word, "~"), "|"))
			case '@':
				p.operands = append(p.operands, sets[word])
			default:
				p.operands = append(p.operands, strings.Split(word, "|"))
			}
		}
		patterns = append(patterns, p)
	}
	return patterns
}

func (p pattern) matches(args []argument) bool {
	return matchesOperands(p.operands, args) && !slices.ContainsFunc(p.present, func(t term) bool { return !t.isAmong(args) }) &&
		!slices.ContainsFunc(p.absent, func(t term) bool { return t.isAmong(args) })
}

func (t term) fits(text string) bool {
	return slices.ContainsFunc(t, func(alternative string) bool { return rule.Match(alternative, text) })
}

// matchesOperands keeps every position in the pattern that the words so far can reach, so its time is linear.
func matchesOperands(terms []term, args []argument) bool {
	reach := func(position int) uint64 {
		if position < len(terms) && terms[position][0] == ".." {
			return 3 << position
		}
		return 1 << position
	}
	reached, done := reach(0), uint64(1)<<len(terms)
	for _, arg := range args {
		if reached&done != 0 || reached == 0 {
			break
		} else if arg.isOption {
			continue
		}
		var next uint64
		for i, t := range terms {
			switch {
			case reached&(1<<i) == 0:
			case t[0] == "..":
				next |= reach(i)
			case t[0] != "$" && t.fits(arg.text):
				next |= reach(i + 1)
			}
		}
		if arg.mayBeValue {
			next |= reached
		}
		reached = next
	}
	return reached&done != 0 || terms[len(terms)-1][0] == "$" && reached&(done>>1) != 0
}

func (t term) isAmong(args []argument) bool {
	for i, arg := range args {
		for _, alternative := range t {
			if arg.isOption && alternative[0] == '-' && isOption(alternative, args[i:]) ||
				alternative[0] != '-' && rule.Match(alternative, strings.ToLower(arg.text)) {
				return true
			}
		}
	}
	return false
}

// isOption reports whether args start with an option that the table writes as -f, --force or --method=delete.
func isOption(written string, args []argument) bool {
	want, wantValue, valued := strings.Cut(written, "=")
	name, value, attached := strings.Cut(args[0].text, "=")
	isLetter := len(want) == 2 && len(name) > 2 && name[1] != '-'
	if !valued {
		const longestCluster = len("-abcd")
		return rule.Match(want, name) && !strings.EqualFold(value, "false") ||
			isLetter && !attached && len(name) <= longestCluster && strings.Contains(name, want[1:])
	}
	if isLetter {
		if _, value, attached = strings.Cut(args[0].text, want[1:]); !attached {
			return false
		}
		attached = value != ""
	} else if name != want {
		return false
	}
	if !attached && len(args) > 1 {
		value = args[1].text
	}
	return rule.Match(wantValue, strings.ToLower(value))
}
