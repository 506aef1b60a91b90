// Package program starts programs so that they get their arguments as given, on every system.
package program

import (
	"errors"
	"strings"
)

var errLineBreak = errors.New("a .cmd or .bat file cannot be given a line break; name the program that it starts instead")

// batchLine is the command line with which cmd.exe runs a batch file, such as npx.cmd. It reads that line by its own
// rules, in which the usual quoting would let an argument's & start a second command and %NAME% paste a variable.
func batchLine(script string, args []string) (string, error) {
	// "%%cd:~,%" is a percent sign and an empty slice of a variable, which breaks up whatever name follows.
	escape := strings.NewReplacer(`"`, `""`, "%", "%%cd:~,%")
	words := []string{`"` + escape.Replace(script) + `"`}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errLineBreak
		}
		if arg == "" || strings.ContainsFunc(arg, needsQuotes) {
			arg = `"` + escape.Replace(doubleSlashesBeforeQuotes(arg)) + `"`
		}
		words = append(words, arg)
	}
	return `cmd.exe /e:on /v:off /d /s /c "` + strings.Join(words, " ") + `"`, nil
}

func needsQuotes(r rune) bool {
	plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(`+-./:@\_`, r)
	return !plain
}

// doubleSlashesBeforeQuotes is for the program that the batch file hands its arguments to, which takes \" for a quote.
func doubleSlashesBeforeQuotes(arg string) string {
	parts := strings.Split(arg, `"`) // the last is followed by the closing quote
	for i, part := range parts {
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return strings.Join(parts, `"`)
}
