package secret

import (
	"slices"
	"strings"
)

// longestCommand is how much of a command is read to tell what it takes on its standard input.
const longestCommand = 256

// echoed finds the secret that echo or printf, whose name ends at i, pipes to a program that takes one.
func (f *finder) echoed(i int) {
	arguments, command, piped := strings.Cut(f.text[i:min(len(f.text), i+2*longestCommand)], "|")
	if !piped || strings.Contains(arguments, "\n") {
		return
	}
	start := skip(arguments, 0, isBlank)
	for _, lead := range []string{"-n ", "-e ", "%s ", "'%s' ", `"%s" `, `'%s\n' `, `"%s\n" `} {
		if strings.HasPrefix(arguments[start:], lead) {
			start = skip(arguments, start+len(lead), isBlank)
		}
	}
	v := strings.TrimRight(arguments[start:], " \t")
	isOneWord := skip(v, 0, isBare) == len(v) || isQuote(v[0]) && strings.IndexByte(v[1:], v[0]) == len(v)-2
	if isOneWord && takesSecret(command) {
		f.passwordAt(i+start, true)
	}
}

// hereString finds the secret after the "<<<" at i.
func (f *finder) hereString(i int) {
	before := f.text[max(0, i-longestCommand):i]
	if takesSecret(before[strings.LastIndexAny(before, ";|&\n")+1:]) {
		f.passwordAt(skip(f.text, i+len("<<<"), isBlank), true)
	}
}

// takesSecret reports whether the command at the start of a text reads a password or a key from its input, and could not run it.
func takesSecret(text string) bool {
	words := strings.Fields(text[:strings.IndexAny(text+"\n", ";|&\n")])
	takes := false
	for i, word := range words {
		before := words[max(0, i-1)]
		name := strings.TrimRight(word[strings.LastIndexByte(word, '/')+1:], "0123456789.")
		isRunner := slices.Contains([]string{
			"sh", "bash", "dash", "zsh", "ksh", "fish", "pwsh", "ssh", "su", "python", "node", "bun", "deno", "perl", "ruby", "php", "xargs",
			"parallel", "eval", "source", "tee", "at", "crontab", "sqlite", "duckdb", "psql", "mysql", "mariadb", "mongosh", "redis-cli",
		}, name)
		if isRunner || word == "." || words[0] == "sudo" && (word == "-s" || word == "-i") {
			return false
		}
		const mostLeadingWords = 3 // as in sudo gh auth login
		takes = takes || word == "login" && i > 0 && i <= mostLeadingWords && before[0] != '-' || word == "-S" && before == "sudo" ||
			before == "secret" && slices.Contains([]string{"set", "put", "create"}, word) ||
			word == "--with-token" || isFlag(word) && strings.HasSuffix(word, "-stdin") && Name(strings.TrimSuffix(word, "-stdin"))
	}
	return takes
}
