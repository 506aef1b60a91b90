package guard

import (
	"path"
	"slices"
	"strings"

	"integrity/scan/shell"
)

func wrapperNamed(c *shell.Command, names ...string) *shell.Command {
	for c = c.Wrapper; c != nil && !slices.Contains(names, c.Name); c = c.Wrapper {
	}
	return c
}

// fedByXargs reports whether a word stands for the lines of the command's input.
func fedByXargs(c *shell.Command, word shell.Word) bool {
	return word.Substituted && (word.Text == "$@" || !strings.ContainsAny(word.Text, "/$`")) &&
		wrapperNamed(c, "xargs", "gxargs", "parallel") != nil
}

// source gives the command whose lines reach c, past those that only pick among them.
func source(c *shell.Command) *shell.Command {
	from := c.Upstream
	for from != nil && from.Upstream != nil && slices.Contains([]string{"grep", "egrep", "sort", "uniq", "head", "tail"}, from.Name) {
		from = from.Upstream
	}
	return from
}

// findBehind gives the find whose matches a word stands for, or nil.
func findBehind(c *shell.Command, word shell.Word) *shell.Command {
	if find := wrapperNamed(c, "find"); find != nil && strings.HasSuffix(word.Text, "/{}") {
		return find
	}
	if !fedByXargs(c, word) {
		return nil
	}
	if from := source(c); from != nil && from.Name == "find" &&
		!slices.ContainsFunc(from.Args(), func(arg shell.Word) bool { return arg.Text == "-printf" }) {
		return from
	}
	return nil
}

// listed gives the folders whose files a program such as ls or grep -l names.
func listed(lister *shell.Command) (deletions []deletion) {
	operands := shell.Split(lister.Args(), "").Operands
	if lister.Name != "ls" {
		operands = operands[min(1, len(operands)):]
	}
	for _, word := range operands {
		deletions = append(deletions, deletion{word, lister.Folders, manyFiles})
	}
	return deletions
}

// judgement is what judgeAll gives.
type judgement struct {
	broken  *Rule
	scratch bool
}

// judgeMatches judges the deletion of what a find matches, once for all the commands that it runs.
func (l *locator) judgeMatches(find *shell.Command) (broken *Rule, scratch bool) {
	if _, done := l.matches[find]; !done {
		if l.matches == nil {
			l.matches = map[*shell.Command]judgement{}
		}
		broken, scratch = l.judgeAll(found(find))
		l.matches[find] = judgement{advising(broken, findPrint), scratch}
	}
	return l.matches[find].broken, l.matches[find].scratch
}

// found gives what is lost if all that a find matches is deleted.
func found(find *shell.Command) (deletions []deletion) {
	roots, expression := shell.FindRoots(find.Args())
	reach, spares, namesGit := allBelow, false, false
	for i, word := range expression {
		switch word.Text {
		case "!", "-not", "-prune":
			spares = true
		case "-name", "-iname", "-path", "-ipath":
			pattern := shell.Join(expression[i+1 : min(i+2, len(expression))])
			if namesGit = namesGit || path.Base(pattern) == ".git" || strings.HasSuffix(pattern, "/.git/*"); pattern != "*" {
				reach = someBelow
			}
		case "-regex", "-iregex", "-empty", "-size", "-newer", "-mtime", "-mmin", "-maxdepth", "-xtype", "-lname":
			reach = someBelow
		}
	}
	for _, root := range roots {
		if deletions = append(deletions, deletion{root, find.Folders, reach}); namesGit && !spares {
			deletions = append(deletions, deletion{inside(root, ".git"), find.Folders, wholeTree})
		}
	}
	return deletions
}

// inside names an entry of a folder.
func inside(folder shell.Word, name string) shell.Word {
	folder.Text, folder.Rest = folder.Text+"/"+name, folder.Rest+"/"+name
	return folder
}

func (l *locator) checkFind(c *shell.Command) *Rule {
	_, expression := shell.FindRoots(c.Args())
	for i := 0; i < len(expression); i++ {
		switch text := expression[i].Text; {
		case slices.Contains([]string{"-name", "-iname", "-path", "-ipath", "-regex", "-iregex", "-printf"}, text):
			i++
		case text == "-delete":
			_, scratch := l.judgeMatches(c)
			return when(!scratch, &findDelete)
		}
	}
	return l.checkListedRemoval(c)
}

// checkListedRemoval judges a find whose output a loop or a substitution hands to rm, as in rm $(find /etc).
func (l *locator) checkListedRemoval(find *shell.Command) *Rule {
	const nearby = 8
	if l.positions == nil {
		l.positions = map[*shell.Command]int{}
		for i, c := range l.script.Commands {
			l.positions[c] = i
		}
	}
	after := l.script.Commands[l.positions[find]:]
	for _, c := range after[:min(nearby, len(after))] {
		piped := c.Name == "rm" && source(c) == find
		if c.Name == "rm" && slices.ContainsFunc(c.Args(), func(word shell.Word) bool {
			return word.Computed && (piped || strings.HasPrefix(strings.TrimLeft(word.Text, "$(`"), "find "))
		}) {
			broken, _ := l.judgeMatches(find)
			return broken
		}
	}
	return nil
}
