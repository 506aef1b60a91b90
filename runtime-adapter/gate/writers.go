package gate

import (
	"slices"
	"strings"

	"integrity/scan/shell"
)

// writers lists programs whose work is to change the files that they are given.
var writers = []string{"rm", "mv", "cp", "tee", "sed", "truncate", "unlink"}

// viewers lists programs that change none of the files they are given, but for their riskyFlags.
var viewers = []string{
	"cat", "ls", "head", "tail", "less", "more", "grep", "egrep", "fgrep", "rg", "jq", "yq", "wc", "diff", "cmp", "stat",
	"file", "echo", "printf", "test", "[", "cd", "pushd", "sort", "uniq", "sed", "awk", "find", "tree", "du", "bat", "b3sum",
	"sha256sum", "shasum", "md5sum", "realpath", "readlink", "basename", "dirname", "cut", "nl", "xxd", "od", "tac", "ag", "ack",
	"base64", "hexdump", "strings", "column", "comm", "paste", "fold", "cksum", "sha1sum", "sha512sum", "gron", "cloc", "tokei",
}

// linters lists programs that only report on the files they are given, unless an option asks for more.
var linters = []string{"prettier", "eslint", "biome", "oxlint", "jsonlint", "check-jsonschema", "cspell", "codespell", "typos"}

// onlyReads reports whether a command leaves the files that it is given as they are: a viewer, a linter, or any program that
// is told only to check.
func onlyReads(c *shell.Command) bool {
	if len(riskyFlags(c)) > 0 {
		return false
	} else if slices.Contains(viewers, c.Name) {
		return true
	}
	args := shell.Split(c.Args(), "")
	program := c.Name
	if slices.Contains([]string{"npx", "bunx", "npm", "pnpm", "yarn", "bun"}, program) { // These run a program of the project by its name.
		names := shell.Texts(args.Operands)
		if at := slices.IndexFunc(names, func(name string) bool { return name != "exec" && name != "run" && name != "dlx" }); at >= 0 {
			program = names[at]
		}
	}
	program, _, _ = strings.Cut(program, "@")
	writes := slices.ContainsFunc(args.Options, func(o shell.Option) bool {
		return shell.OptionNames("-w -i -o").Has(o.Name) || slices.ContainsFunc(
			[]string{"--write", "--fix", "--apply", "--in-place", "--out", "--cache-", "--no-check", "--no-dry-run"},
			func(start string) bool { return strings.HasPrefix(o.Name, start) })
	})
	checks := slices.ContainsFunc(args.Options, func(o shell.Option) bool {
		return shell.OptionNames("--check --dry-run --list-different").Has(o.Name) && o.Value.Text == ""
	})
	return !writes && (slices.Contains(linters, program) || checks && !slices.Contains(writers, c.Name))
}

// writesFiles reports whether an inline program uses any of the usual ways to change a file.
func writesFiles(p *shell.Program) bool {
	return slices.ContainsFunc(p.Calls, func(call shell.Call) bool {
		name := strings.TrimSuffix(strings.ToLower(call.Name), "sync")
		if name == "open" {
			arguments, _, _ := p.Arguments(call)
			return strings.Contains(arguments, ">") ||
				slices.ContainsFunc([]string{`'w`, `"w`, `'a'`, `"a"`, `+'`, `+"`}, func(mode string) bool {
					return strings.Contains(arguments, mode)
				})
		}
		return call.Receiver != "stdout" && slices.Contains([]string{
			"write", "writefile", "write_text", "write_bytes", "appendfile", "createwritestream", "file_put_contents", "rm",
			"rmtree", "remove", "unlink", "rename", "replace", "move", "copy", "copyfile", "cp", "truncate", "delete",
		}, name)
	})
}
