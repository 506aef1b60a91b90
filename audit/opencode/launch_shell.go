package opencode

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"integrity/audit/tree"
)

// maxScriptSize bounds what is read of a shell or Python script to find what it runs.
const maxScriptSize = 256 << 10

func (l *launcher) shell(dir tree.Place, name string, args []string) {
	inline := slices.IndexFunc(args, func(word string) bool {
		return strings.EqualFold(word, "/c") || strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "--") && strings.HasSuffix(word, "c")
	})
	switch rest := operands(args, "pipefail"); {
	case name == "cmd" && inline >= 0 && len(args) > inline+2:
		l.command(dir, args[inline+1:])
	case inline >= 0 && len(args) > inline+1 && (len(rest) == 0 || len(args)-len(rest) > inline || name == "cmd"):
		l.shellText(dir, args[inline+1])
	case len(rest) > 0:
		l.script(dir, rest[0])
	}
}

// shellText follows each command of a shell program. A path that starts with an expansion, as in
// "$(dirname "$0")/server.js", is tried from the working folder and from each of `also`.
func (l *launcher) shellText(dir tree.Place, text string, also ...tree.Place) {
	const mostBrackets = 20_000 // the parser recurses
	key := dir.Path + "\x00\x00" + text
	if l.visited[key] || strings.Count(text, "(")+strings.Count(text, "{") > mostBrackets {
		return
	}
	l.visited[key] = true
	// What parses before an error is still followed: a shell would run it.
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(strings.ReplaceAll(text, "\r\n", "\n"))) {
		if err != nil {
			return
		}
		syntax.Walk(statement, func(node syntax.Node) bool {
			call, ok := node.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 {
				return true
			}
			words := make([]string, len(call.Args))
			for i, word := range call.Args {
				words[i] = wordText(word)
			}
			if words[0] == "cd" && len(words) > 1 {
				if next := l.locate(l.config, dir, words[1]); l.Is(next, tree.Dir) {
					dir = next
				}
				return true
			}
			for _, from := range append(also, dir) {
				l.command(from, words)
			}
			return true
		})
	}
}

func wordText(word *syntax.Word) string {
	if text := unquoted(word.Parts); text != "." || word.Lit() == "." {
		return text
	}
	return "$" // a word that is all expansion names no file that we know
}

// unquoted is a word without its quotes, and with "." for each expansion.
func unquoted(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(part.Value, `\ `, " "))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquoted(part.Parts))
		default:
			text.WriteString(".")
		}
	}
	return text.String()
}
