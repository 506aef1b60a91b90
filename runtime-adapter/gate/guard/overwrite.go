package guard

import (
	"path"
	"slices"
	"strings"

	"integrity/scan/shell"
)

var (
	overwriteSystem = Rule{ID: "core.filesystem:overwrite-system",
		Reason: "it overwrites one of the system's files or the user's keys or settings",
		Safer:  "write the new text to a file in the project, for the user to put in place"}
	moveSystem = Rule{ID: "core.filesystem:move-system", Reason: "it takes the system's files, a home or the user's keys from their place",
		Safer: "cp -a, which leaves the original"}
)

func (l *locator) checkRedirect(r shell.Redirect) *Rule {
	switch {
	case !r.Writes:
		return nil
	case isDisk(r.Filled.Text):
		return &deviceWrite
	case strings.HasSuffix(r.Operator, ">>") || r.Operator == "<>":
		return nil
	}
	return l.overwrites(r.Folders, r.Filled)
}

// overwrites judges the replacing of files' contents.
func (l *locator) overwrites(folders []*shell.Folder, words ...shell.Word) *Rule {
	for _, word := range words {
		for _, at := range l.locate(folders, word) {
			top := topFolder(at.path)
			if slices.Contains([]string{"dev", "proc", "sys"}, top) {
				continue
			}
			in := l.zoneOf(at, true)
			if in == history {
				return &deleteHistory
			} else if in == outside && word.Glob {
				return &deleteOutside
			} else if in != system {
				continue
			}
			// A new file loses nothing. The command may be for another host, though, where the usual ones of /etc exist.
			info := l.stat(at)
			if word.Glob || info != nil && !info.IsDir() || info == nil && (top == "etc" || top == "boot") && !strings.Contains(at.path, ".d/") {
				return &overwriteSystem
			}
		}
	}
	return nil
}

func (l *locator) checkOverwrite(c *shell.Command) *Rule {
	switch c.Name {
	case "tee":
		if args := shell.Split(c.Args(), ""); !args.Has("-a --append") {
			return l.overwrites(c.Folders, args.Operands...)
		}
	case "truncate":
		var broken *Rule
		for _, word := range shell.Split(c.Args(), "-s -r --size --reference").Operands {
			if find := findBehind(c, word); find != nil {
				rule, _ := l.judgeMatches(find)
				broken = graver(broken, rule)
			}
			broken = graver(broken, l.overwrites(c.Folders, word))
		}
		return broken
	case "dd":
		for _, arg := range c.Args() {
			if name, ok := strings.CutPrefix(arg.Text, "of="); ok {
				target := shell.Word{Text: name, Computed: arg.Computed}
				if rest, inHome := strings.CutPrefix(strings.Replace(name, "$HOME/", "~/", 1), "~/"); inHome {
					target.Base, target.Rest = "HOME", "/"+rest
				}
				return l.overwrites(c.Folders, target)
			}
		}
	case "cp", "mv", "install", "ln":
		args := shell.Split(c.Args(), "-t -m -o -g -S --target-directory --mode --owner --group --suffix")
		if args.Operands = append(args.Operands, args.Values("-t --target-directory")...); len(args.Operands) < 2 {
			return nil
		}
		if c.Name == "mv" {
			if broken := l.checkMove(c, args.Operands); broken != nil {
				return broken
			}
		}
		if !args.Has("-n -b --no-clobber --backup") && (c.Name != "ln" || args.Has("-f --force")) {
			return l.checkCopy(c, args)
		}
	}
	return nil
}

// checkCopy judges what lands on the last operand, or in it.
func (l *locator) checkCopy(c *shell.Command, args shell.Arguments) *Rule {
	last := len(args.Operands) - 1
	written := []shell.Word{args.Operands[last]}
	if slices.ContainsFunc(l.locate(c.Folders, written[0]), l.exists) {
		for _, from := range args.Operands[:last] {
			written = append(written, inside(written[0], path.Base(from.Text)))
		}
	}
	return l.overwrites(c.Folders, written...)
}

func (l *locator) checkMove(c *shell.Command, operands []shell.Word) *Rule {
	last := len(operands) - 1
	for _, word := range operands[:last] {
		if isRootOrHome(word) || slices.ContainsFunc(l.locate(c.Folders, word), func(at location) bool {
			return l.zoneOf(at, false) == system || isSystemPath(at.path) && strings.Count(at.path, "/") < 3 && l.zoneOf(at, false) == outside
		}) {
			return &moveSystem
		}
	}
	return when(operands[last].Text == "/dev/null", &deviceWrite)
}
