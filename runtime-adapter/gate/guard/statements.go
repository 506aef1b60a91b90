package guard

import "strings"

// statementsIn gives the statements of a language that a client is given in any of its arguments.
func statementsIn(args []string, language string) (all [][]argument) {
	if language == "redis" {
		return [][]argument{readArguments(args)}
	}
	for _, text := range args {
		if name, value, _ := strings.Cut(text, "="); strings.HasPrefix(name, "--") && !strings.ContainsAny(name, " \n") {
			text = value
		} else if len(text) > 2 && text[0] == '-' && text[1] != '-' {
			// The option that takes a statement may end a cluster, as in mysql -Ne"...".
			if at := strings.IndexAny(text[:min(len(text), len("-abce"))], "ec"); at > 1 {
				all = append(all, split(text[at+1:], language)...)
			}
			text = text[2:]
		}
		if strings.ContainsAny(text, " \t\n(*") { // Anything else is a name, such as truncate.sql.
			all = append(all, split(text, language)...)
		}
	}
	return all
}

// split parts a text into statements, and those into words and marks. Comments are dropped, and a quoted
// text is the one word "'".
func split(text, language string) (all [][]argument) {
	if language == "redis" {
		for line := range strings.Lines(text) {
			all = append(all, readArguments(strings.Fields(line)))
		}
		return all
	}
	var statement []argument
	end := func() {
		if len(statement) > 0 {
			all, statement = append(all, statement), nil
		}
	}
	lineComment, unclosed := "--", ""
	if language != "sql" {
		lineComment = "//"
	}
	for text = strings.ToLower(text); text != ""; {
		word := text[:max(1, len(text)-len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyz0123456789_")))]
		rest := text[len(word):]
		switch {
		case strings.HasPrefix(text, lineComment), len(statement) == 0 && (word == `\` || word == "."):
			_, rest, _ = strings.Cut(text, "\n") // The latter are a client's own commands, which end with their line.
		case strings.HasPrefix(text, "/*") && !strings.HasPrefix(text, "/*!"): // MySQL runs what is in /*! */.
			_, rest, _ = strings.Cut(text, "*/")
		case word == ";", language == "sql" && (word == "begin" || word == "go" && strings.HasPrefix(rest, "\n")):
			end()
		case strings.Contains("'\"`", word) && !strings.Contains(unclosed, word):
			if _, after, closed := strings.Cut(rest, word); closed {
				rest = after
			} else {
				unclosed += word
			}
			statement = append(statement, argument{text: "'"})
		case strings.TrimSpace(word) != "":
			statement = append(statement, argument{text: word})
		}
		text = rest
	}
	end()
	return all
}
