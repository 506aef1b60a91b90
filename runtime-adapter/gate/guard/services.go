package guard

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"integrity/scan/shell"
)

// servicesTable holds the rules for everything but files and git. Its head explains the notation.
//
//go:embed services.txt
var servicesTable string

// section is the part of the table for some programs, or for a language that they are given.
type section struct {
	name string
	read func() sectionRows
}

type sectionRows struct {
	rows []row
	// language names the section that judges the statements in the programs' arguments and input.
	language string
	// options, if there are any, are the only arguments that hold statements.
	options shell.OptionNames
}

// row is a rule and the commands that break it. Without a rule, they pass.
type row struct {
	rule     *Rule
	patterns []pattern
}

// sections gives the sections of each program. Only the headings are read here, and a section when its program is first seen.
var sections = sync.OnceValue(func() map[string][]*section {
	byProgram := map[string][]*section{}
	for _, text := range strings.Split(servicesTable, "\n= ")[1:] {
		heading, body, _ := strings.Cut(text, "\n")
		name, programs, _ := strings.Cut(heading, ":")
		s := &section{name, sync.OnceValue(func() sectionRows { return readSection(name, body) })}
		for program := range strings.FieldsSeq(programs) {
			byProgram[program] = append(byProgram[program], s)
		}
	}
	return byProgram
})

func readSection(name, body string) (s sectionRows) {
	sets := map[string]term{}
	for line := range strings.Lines(body) {
		switch keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " "); keyword {
		case "reads":
			language, options, _ := strings.Cut(rest, " ")
			s.language, s.options = language, shell.OptionNames(options)
		case "set":
			name, words, _ := strings.Cut(rest, " ")
			sets[name] = append(sets[name], strings.Fields(words)...)
		case "pass":
			s.rows = append(s.rows, row{patterns: readPatterns(rest, sets)})
		case "deny", "ask":
			id, reason, _ := strings.Cut(rest, ": ")
			s.rows = append(s.rows, row{rule: &Rule{ID: name + ":" + id, Reason: reason, Asks: keyword == "ask"}})
		case "when":
			last := &s.rows[len(s.rows)-1]
			last.patterns = append(last.patterns, readPatterns(rest, sets)...)
		case "safer":
			s.rows[len(s.rows)-1].rule.Safer = rest
		}
	}
	return s
}

// match gives the first row that fits.
func (s sectionRows) match(args []argument) (broken *Rule, matched bool) {
	for _, r := range s.rows {
		if slices.ContainsFunc(r.patterns, func(p pattern) bool { return p.matches(args) }) {
			return r.rule, true
		}
	}
	return nil, false
}

// maxTails bounds how many of a command's arguments are tried as the start of another command.
const maxTails = 8

// checkServices applies the table to a command, and to one in its arguments: no list of runners such as npx,
// bundle exec and docker compose exec is complete.
func (l *locator) checkServices(c *shell.Command) *Rule {
	broken := l.checkService(c.Name, c.Args(), c)
	known := len(sections()[serviceName(c.Name)]) > 0
	if takesOnlyData(c) || c.Wraps() && !known {
		return broken
	} else if len(c.Name) > 2 && strings.Trim(c.Name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		// A statement with no client, as the command argument of a database tool holds it.
		text := shell.Join(c.Words)
		return graver(checkStatements(split(text, "sql"), "sql"), checkStatements(split(text, "redis"), "redis"))
	}
	tails := 0
	for i, arg := range c.Args() {
		// A single letter, such as k, is an alias, which only the shell knows.
		if name := serviceName(shell.ProgramName(arg.Text)); len(name) > 1 && len(sections()[name]) > 0 && tails < maxTails {
			broken, tails = graver(broken, l.checkService(name, c.Args()[i+1:], c)), tails+1
		}
	}
	if !known && tails == 0 && len(c.Args()) > 0 {
		return l.checkService("(unknown)", c.Args(), c)
	}
	return broken
}

// takesOnlyData reports whether a command's arguments are texts, files, targets or tests, which are often named after what they
// are about: make helm uninstall, pytest migrate -k drop.
func takesOnlyData(c *shell.Command) bool {
	args := c.Args()
	return shell.TakesNoCommand(c.Name) || shell.IsShell(c.Name) || slices.Contains([]string{
		"echo", "printf", "cat", "tee", "git", "hg", "svn", "jj", "find", "command", "cd", "rsync",
		"make", "gmake", "just", "task", "ninja", "pytest", "jest", "vitest", "vi", "vim", "nvim", "nano", "code",
	}, c.Name) || (c.Name == "go" || c.Name == "cargo") && len(args) > 0 && args[0].Text == "test"
}

// serviceName takes the version from prisma@5, and the extension from kafka-topics.sh.
func serviceName(program string) string {
	name, _, _ := strings.Cut(program, "@")
	return strings.TrimSuffix(strings.TrimSuffix(name, ".sh"), ".bat")
}

func (l *locator) checkService(program string, words []shell.Word, c *shell.Command) (broken *Rule) {
	own := sections()[serviceName(program)]
	if len(own) == 0 {
		return nil
	}
	args := readArguments(shell.Texts(words))
	if _, harmless := sections()["(any)"][0].read().match(args); harmless {
		return nil
	}
	decided := false
	for _, s := range own {
		rows := s.read()
		rule, matched := rows.match(args)
		decided = decided || matched
		if broken = graver(broken, rule); rows.language == "" {
			continue
		}
		texts := shell.Texts(words)
		switch {
		case rows.language == "verbs" || rows.language == "phrases":
			if !decided && broken == nil {
				broken = checkStatements([][]argument{subcommandWords(texts)}, rows.language)
			}
			continue
		case rows.options != "":
			texts = shell.Texts(shell.Split(words, rows.options).Values(rows.options))
		}
		broken = graver(broken, checkStatements(statementsIn(texts, rows.language), rows.language))
		// Any number of commands may share one input, which has to be read only once.
		if input := inputOf(c); l.inputs[rows.language] != input {
			l.inputs[rows.language] = input
			broken = graver(broken, checkStatements(split(input, rows.language), rows.language))
		}
	}
	return broken
}

func checkStatements(statements [][]argument, language string) (broken *Rule) {
	rows := sections()["("+language+")"][0].read()
	for _, statement := range statements {
		rule, _ := rows.match(statement)
		broken = graver(broken, rule)
	}
	return broken
}

// inputOf gives the text that a command reads, which a wrapper such as ssh hands on.
func inputOf(c *shell.Command) string {
	for ; c != nil; c = c.Wrapper {
		if c.Input != "" {
			return c.Input
		}
	}
	return ""
}
