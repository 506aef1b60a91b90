package gate

import (
	"os"
	"slices"
	"strings"

	"integrity/scan/shell"
)

// readers lists programs that print or pass on the contents of the files they are given.
var readers = []string{
	"cat", "tac", "head", "tail", "less", "more", "bat", "batcat", "nl", "pr", "fold", "fmt", "rev", "grep", "egrep", "fgrep", "rg", "ag",
	"ack", "sed", "gsed", "awk", "gawk", "mawk", "jq", "yq", "cut", "paste", "join", "comm", "column", "sort", "uniq", "shuf", "expand",
	"diff", "sdiff", "cmp", "xxd", "od", "hexdump", "strings", "base64", "base32", "iconv", "zcat", "zgrep", "gzip", "tar", "zip", "dd",
	"source", ".", "curl", "openssl", "gpg", "vi", "vim", "view", "nano", "xargs", "perl",
}

// readWords gives the words that name a file whose contents a command reads.
func readWords(c *shell.Command) []shell.Word {
	git, _ := c.Git()
	switch {
	case slices.Contains(readers, c.Name):
		return pathWords(c)
	case slices.Contains([]string{"cp", "mv", "ln", "scp", "rsync", "install"}, c.Name):
		// The copy can be read under its new name.
		args := shell.Split(c.Args(), "-t --target-directory")
		if args.Has("-t --target-directory") {
			return args.Operands
		}
		return args.Operands[:max(0, len(args.Operands)-1)]
	case slices.Contains([]string{"show", "diff", "blame", "log", "grep", "cat-file"}, git.Subcommand):
		words := pathWords(c)
		for _, word := range words {
			if _, name, ok := strings.Cut(word.Text, ":"); ok { // REF:PATH
				words = append(words, shell.Literal(name))
			}
		}
		return words
	}
	return nil
}

// readPaths gives the files that a script plainly reads. A folder is given with a final slash too, for a rule about what is in it.
func (p places) readPaths(script *shell.Script, dirs []string) (paths []string) {
	var words []shell.Word
	for _, c := range script.Commands {
		words = append(words, readWords(c)...)
	}
	for _, redirect := range script.Redirects {
		if !redirect.Writes || redirect.Operator == "<>" {
			words = append(words, redirect.Filled)
		}
	}
	for _, program := range script.Programs {
		for _, call := range program.Calls {
			if slices.Contains([]string{"open", "Path", "read", "readFile", "readFileSync", "file", "file_get_contents"}, call.Name) {
				_, name, _ := program.Arguments(call)
				words = append(words, shell.Literal(name))
			}
		}
	}
	for _, word := range words {
		if word.Text == "" {
			continue
		}
		for _, path := range p.namedFromAll(dirs, word) {
			if paths = append(paths, path); !p.remote(path) && isFolder(path) {
				paths = append(paths, path+separator)
			}
		}
	}
	return paths
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
