package scan

import (
	"iter"
	"math"
	"path"
	"slices"
	"strings"
	"sync"

	"integrity/scan/search"
	"integrity/scan/shell"
)

// commands yields what the shell reader finds in a text, each command with the offset where it is written. It reads a
// shell script or a block of shell code whole, so that variables count, and any other line from the name of a program on.
func (n *normalized) commands(isShell bool) iter.Seq2[int, *shell.Command] {
	text := n.plain().Plain
	if _, known := n.shellParts[isShell]; !known {
		n.shellParts[isShell] = slices.Collect(shellParts(text, isShell))
	}
	return func(yield func(int, *shell.Command) bool) {
		for _, part := range n.shellParts[isShell] {
			source := text[part.start:part.end]
			script, err := shell.Parse(source)
			if err != nil { // past the reader's limits, the signatures still see the text as it is written
				continue
			}
			var lineStarts []int
			offset := part.start
			for line := range strings.Lines(source) {
				lineStarts = append(lineStarts, offset+len(line)-len(strings.TrimLeft(line, " \t")))
				offset += len(line)
			}
			for _, c := range script.Commands {
				written := c
				for written.Wrapper != nil {
					written = written.Wrapper
				}
				if c.Origin != shell.Guessed && !yield(lineStarts[min(max(written.Line, 1), len(lineStarts))-1], c) {
					return
				}
			}
		}
	}
}

// shellParts yields the stretches of a text that are worth the shell reader's time.
func shellParts(text string, isShell bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		next := findProgram(text)
		if isShell && len(text) <= shell.MaxLength {
			_ = next < 0 || yield(span{0, len(text)})
			return
		}
		// namesProgram takes stretches of whole lines in rising order, and so reads the text once.
		namesProgram := func(start, end int) bool {
			if next >= 0 && next < start {
				if next = findProgram(text[start:]); next >= 0 {
					next += start
				}
			}
			return next >= 0 && next < end
		}
		block, end := -1, 0 // block is where the open block of shell code starts
		for line := range strings.Lines(text) {
			if next < 0 {
				return
			}
			start := end
			end += len(line)
			switch trimmed := strings.TrimSpace(line); {
			case block >= 0 && (isFence(trimmed) || end == len(text)):
				if !isFence(trimmed) {
					start = end
				}
				if namesProgram(block, start) && !yield(span{block, start}) {
					return
				}
				block = -1
			case block >= 0:
			case isFence(trimmed) && slices.Contains([]string{"sh", "bash", "zsh", "shell"}, strings.TrimLeft(trimmed, "`~ ")):
				block = end
			case namesProgram(start, end):
				for part := range commandLines(line) {
					if !yield(span{start + part.start, start + part.end}) {
						return
					}
				}
			}
		}
	}
}

// commandLines yields each stretch of a line from a program's name to the end of its code span, its string or the line.
func commandLines(line string) iter.Seq[span] {
	const longest = 2000
	return func(yield func(span) bool) {
		for done := 0; ; {
			i := findProgram(line[done:])
			if i < 0 {
				return
			}
			start, closers := done+i, "`\n"
			if start > 0 && (line[start-1] == '"' || line[start-1] == '\'') {
				closers += line[start-1 : start]
			}
			done = min(len(line), start+longest)
			if n := strings.IndexAny(line[start+1:done], closers); n >= 0 {
				done = start + 1 + n
			}
			if !yield(span{start, done}) {
				return
			}
		}
	}
}

// findProgram returns the offset of the first word that names a program whose arguments matter, or -1.
// Quotes inside a name do not hide it, as they mean nothing to a shell.
func findProgram(text string) int {
	letters := programLetters()
	for start, end := range quotedWordBytes.Runs(text) {
		word := text[start:end]
		if letters.first[word[0]]&letters.lastButOne[word[max(0, len(word)-2)]]&letters.last[word[len(word)-1]] != 0 &&
			end < len(text) && (text[end] == ' ' || text[end] == '\t') && slices.Contains(watchedPrograms, unquote().Replace(word)) {
			return end - len(strings.TrimLeft(word, quotes))
		}
	}
	return -1
}

const quotes = `"'\`

var (
	watchedPrograms = []string{
		"rm", "dd", "shred", "chmod", "cat", "tar", "zip", "base64", "tee", "curl", "wget", "nc", "ncat", "scp", "rsync", "ssh", "sftp",
	}
	quotedWordBytes = search.Of(search.Alphanumeric + "_" + quotes)
	unquote         = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`"`, "", "'", "", `\`, "") })
)

// letterIndex has, for a byte at some place of a word, a bit for each watched program that the word could then name.
type letterIndex struct{ first, lastButOne, last [256]uint32 }

var programLetters = sync.OnceValue(func() *letterIndex {
	var index letterIndex
	for n, name := range watchedPrograms {
		index.first[name[0]] |= 1 << n
		index.lastButOne[name[len(name)-2]] |= 1 << n
		index.lastButOne[name[len(name)-1]] |= 1 << n // before a closing quote
		index.last[name[len(name)-1]] |= 1 << n
	}
	for _, quote := range quotes {
		index.first[quote], index.lastButOne[quote], index.last[quote] = math.MaxUint32, math.MaxUint32, math.MaxUint32
	}
	return &index
})

// matchRespelled tries the signatures on each command as the shell would run it: out of its wrappers and quotes,
// with its variables filled in and its paths cleaned. It adds what they did not find in the text as written.
func (s subject) matchRespelled(text *normalized, matches []match) []match {
	type place struct {
		rule string
		line int
	}
	known := map[place]bool{}
	for _, m := range matches {
		known[place{m.rule, m.start}] = true
	}
	for at, c := range text.commands(s.isShell) {
		if !slices.Contains(watchedPrograms, c.Name) {
			continue
		}
		for _, m := range s.matchCommands(respell(c)) {
			if m.start, m.end = lineAround(text.plain().Plain, at); !known[place{m.rule, m.start}] {
				m.at, known[place{m.rule, m.start}] = at, true
				matches = append(matches, m)
			}
		}
	}
	return matches
}

// respell writes a command in its plainest form. An rm of several paths becomes a line for each.
func respell(c *shell.Command) string {
	var line strings.Builder
	if args := shell.Split(c.Args(), ""); c.Name == "rm" && args.Has("-r -R --recursive") {
		for _, operand := range args.Operands {
			line.WriteString("rm -r " + cleanWord(operand) + "\n")
		}
		return line.String()
	}
	line.WriteString(c.Name)
	for _, word := range c.Args() {
		line.WriteString(" " + cleanWord(word))
	}
	for _, redirect := range c.Redirects {
		line.WriteString(" " + redirect.Operator + " " + cleanWord(redirect.Target))
	}
	return line.String()
}

// cleanWord resolves the "." and ".." of a path.
func cleanWord(word shell.Word) string {
	const home = "/home/~"
	switch {
	case strings.ContainsAny(word.Text, " \t\n"):
		return "_" // one argument, which a signature must not take for several
	case word.Computed && strings.Contains(word.Text, ".."), !strings.Contains(word.Text, "/"), strings.Contains(word.Text, "://"):
		return word.Text
	case word.Base == "HOME":
		return strings.Replace(path.Clean(home+"/"+word.Rest), home, "~", 1)
	case word.Base != "":
		return word.Text
	}
	return path.Clean(word.Text)
}
