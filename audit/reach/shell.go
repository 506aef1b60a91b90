package reach

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"integrity/audit/tree"
	"integrity/scan/shell"
)

func (l *launcher) shell(dir tree.Place, name string, args []string) {
	inline := slices.IndexFunc(args, func(word string) bool {
		return strings.EqualFold(word, "/c") ||
			strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.Contains(word, "c")
	})
	switch rest := operands(args, "pipefail"); {
	case name == "cmd" && inline >= 0 && len(args) > inline+2:
		l.command(dir, args[inline+1:])
	case inline >= 0 && len(args) > inline+1 && (len(rest) == 0 || len(args)-len(rest) > inline || name == "cmd"):
		l.shellText(dir, args[inline+1])
	case len(rest) == 0:
	case (name == "source" || name == ".") && l.isMachineSetup(l.locate(dir, rest[0])):
		l.unlockable("the machine's own set-up, which a shell sources")
	default:
		l.script(dir, rest[0])
	}
}

// isMachineSetup holds for a profile, a file of secrets or a virtual environment's script: no two machines have the same.
func (l *launcher) isMachineSetup(file tree.Place) bool {
	name := file.Base()
	return !l.Top().Contains(file) ||
		!l.Carries(file) && (strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || name == "activate")
}

// shellText follows each command of a shell program. A path that starts with an expansion, as in
// "$(dirname "$0")/server.js", is tried from the working folder and from each of `also`.
func (l *launcher) shellText(dir tree.Place, text string, also ...tree.Place) {
	key := dir.Path + "\x00\x00" + text
	if l.visited[key] {
		return
	}
	l.visited[key] = true
	known := variables{}
	err := shell.Inspect(strings.ReplaceAll(text, "\r\n", "\n"), func(node syntax.Node) {
		if assign, ok := node.(*syntax.Assign); ok {
			known.set(assign)
		}
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return
		}
		words := known.words(call)
		if words[0] == "cd" && len(words) > 1 {
			if next := l.locate(dir, words[1]); l.Is(next, tree.Dir) {
				dir = next
			}
			return
		}
		for _, from := range append(also, dir) {
			l.command(from, words)
			if unknown := (variables{}).words(call); !slices.Equal(unknown, words) {
				l.command(from, unknown) // another branch may have assigned another value
			}
		}
	})
	if errors.Is(err, shell.ErrTooDeep) {
		l.found.Unlockable = append(l.found.Unlockable, "a shell script that nests too deep to follow") // in whichever folder or script
	}
}

// variables holds what a script has assigned so far.
type variables map[string]string

func (v variables) set(assign *syntax.Assign) {
	const longest = 4096 // x=$x$x doubles
	if assign.Name == nil || assign.Value == nil {
		return
	}
	if text := v.unquoted(assign.Value.Parts); len(text) <= longest {
		v[assign.Name.Value] = text
	}
}

func (v variables) value(use *syntax.ParamExp) string {
	if use.Param != nil && v[use.Param.Value] != "" {
		return v[use.Param.Value]
	}
	if use.Exp != nil && use.Exp.Word != nil && (use.Exp.Op == syntax.DefaultUnset || use.Exp.Op == syntax.DefaultUnsetOrNull) {
		return v.unquoted(use.Exp.Word.Parts)
	}
	return "."
}

func (v variables) words(call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		words[i] = v.wordText(word)
	}
	return words
}

func (v variables) wordText(word *syntax.Word) string {
	if text := v.unquoted(word.Parts); text != "." || word.Lit() == "." {
		return text
	}
	return "$" // a word that is all expansion names no file that we know
}

// unquoted is a word without its quotes, and with "." for each expansion whose value is not known.
func (v variables) unquoted(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\ `, " "))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(v.unquoted(part.Parts))
		case *syntax.ParamExp:
			text.WriteString(v.value(part))
		default:
			text.WriteString(".")
		}
	}
	return text.String()
}
