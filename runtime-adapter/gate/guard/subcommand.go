package guard

import (
	"strings"
	"unicode"
)

// subcommandWords gives a command's options, and the words that say what it is to do. Those end at a file's name or a text,
// and at the first option after a word that is no option's value.
func subcommandWords(texts []string) (words []argument) {
	const mostOperands = 5
	begun, ended, operands := false, false, 0
	for i, arg := range readArguments(texts) {
		switch {
		case arg.isOption:
			words, ended = append(words, arg), ended || begun || arg.text == "--"
		case ended:
		case arg.mayBeValue:
			words = append(words, arg)
		case isFileOrText(arg.text) || operands == mostOperands:
			ended = true
		default:
			begun, operands = true, operands+1
			words = append(words, readArguments(splitCompound(texts[i]))...)
		}
	}
	return words
}

func isFileOrText(word string) bool {
	_, extension, dotted := strings.Cut(word, ".")
	return dotted && len(extension) <= len("yaml") || strings.ContainsAny(word, "/= \t\n")
}

// splitCompound makes two words of delete-space, delete_table, DeleteInstance, db:drop or vm.destroy.
func splitCompound(word string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range word {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(r)
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return strings.ContainsRune(" -_:.", r) })
}
