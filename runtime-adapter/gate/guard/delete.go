package guard

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"integrity/scan/shell"
)

const (
	moveAway  = "mv PATH /tmp/, from where it can be brought back"
	lookFirst = "ls PATH, then rm the files that you made there, by name"
	findPrint = "the same find with -print in place of the deletion"
)

var (
	removeRootHome = Rule{ID: "core.filesystem:rm-rf-root-home",
		Reason: "recursive rm of an absolute or home path can destroy the system or the user's files", Safer: lookFirst}
	removeGeneral  = Rule{ID: "core.filesystem:rm-rf-general", Reason: "rm -rf deletes a whole tree without asking", Safer: moveAway}
	removeSeparate = Rule{ID: "core.filesystem:rm-r-f-separate", Reason: "rm -r -f deletes a whole tree without asking", Safer: moveAway}
	removeLong     = Rule{ID: "core.filesystem:rm-recursive-force-long",
		Reason: "rm --recursive --force deletes a whole tree without asking", Safer: moveAway}
	findDelete = Rule{ID: "core.filesystem:find-delete", Reason: "find -delete deletes everything that it matches", Safer: findPrint}

	deleteHistory = Rule{ID: "core.filesystem:delete-git", Reason: "it destroys .git, and with it every commit and stash that is not pushed",
		Safer: "git status or git fsck to see what is wrong, or git clone into another folder"}
	deleteSystem  = Rule{ID: "core.filesystem:delete-system", Reason: "it deletes the system's files or the user's keys", Safer: lookFirst}
	deleteOutside = Rule{ID: "core.filesystem:delete-outside", Reason: "it deletes files in bulk outside the project", Safer: lookFirst}
	deleteProject = Rule{ID: "core.filesystem:delete-project", Reason: "it deletes the whole project, .git included",
		Safer: "git rm -r PATH, for the folders that should go"}
	deleteTree = Rule{ID: "core.filesystem:delete-tree", Reason: "it deletes throughout a folder of the project", Safer: moveAway,
		Asks: true}
	deleteUnknown = Rule{ID: "core.filesystem:delete-unknown", Reason: "it deletes throughout a folder that the command does not spell out",
		Safer: "the same command with the path written out", Asks: true}
)

// extent is how much of a location is deleted.
type extent int

const (
	oneFile   extent = iota
	manyFiles        // what a wildcard matches in one folder
	someBelow        // what a test picks from a whole tree
	allBelow         // all that is in a folder
	wholeTree        // and the folder itself
)

// deletion is what one argument has a command delete.
type deletion struct {
	word    shell.Word
	folders []*shell.Folder
	extent  extent
}

// judge gives the rule that a deletion breaks, and whether all of it is temporary.
func (l *locator) judge(d deletion) (broken *Rule, scratch bool) {
	scratch = true
	descends := d.extent == someBelow || d.extent == allBelow
	for _, at := range l.locate(d.folders, d.word) {
		isProject := isAbsolute(at.path) && d.extent >= allBelow && l.real(at.path) == filepath.ToSlash(l.Project)
		if descends {
			at.path = path.Join(at.path, "{}")
		}
		in := l.zoneOf(at, strings.HasSuffix(d.word.Text, "/"))
		scratch = scratch && in == temporary
		switch {
		case in == temporary:
		case in == history:
			broken = graver(broken, when(d.extent > manyFiles || !d.word.Glob || holdsHistory(at.path), &deleteHistory))
		case isProject:
			broken = graver(broken, &deleteProject)
		case in == system:
			broken = graver(broken, &deleteSystem)
		case in == outside:
			broken = graver(broken, when(d.extent > oneFile, &deleteOutside))
		case in == project:
			broken = graver(broken, when(d.extent > manyFiles, &deleteTree))
		default:
			broken = graver(broken, when(d.extent > manyFiles, &deleteUnknown))
		}
	}
	return broken, scratch
}

func (l *locator) judgeAll(deletions []deletion) (broken *Rule, scratch bool) {
	scratch = len(deletions) > 0
	for _, d := range deletions {
		rule, harmless := l.judge(d)
		broken, scratch = graver(broken, rule), scratch && harmless
	}
	return broken, scratch
}

// advising gives a rule with another safer command.
func advising(rule *Rule, safer string) *Rule {
	if rule == nil {
		return nil
	}
	changed := *rule
	changed.Safer = safer
	return &changed
}

func (l *locator) checkRemove(c *shell.Command) *Rule {
	var valued shell.OptionNames
	if c.Name == "shred" {
		valued = "-n -s --iterations --size --random-source"
	}
	args := shell.Split(c.Args(), valued)
	recursive := args.Has("-r -R --recursive") || c.Name == "rimraf"
	broken, scratch := l.judgeOperands(c, args.Operands, recursive)
	// The rm in an unknown program's arguments may be its own subcommand, as in pnpm rm -r.
	if c.Origin == shell.Guessed && args.Has("--dry-run --dryrun") {
		return nil
	} else if c.Origin == shell.Guessed && broken != nil && broken.Asks {
		broken = nil
	}
	if scratch || !recursive || c.Name != "rm" && c.Name != "grm" {
		return broken
	}
	forced := forcedRule(c.Args(), args)
	if forced != nil && broken != nil && !broken.Asks {
		return advising(forced, broken.Safer)
	} else if forced == nil && slices.ContainsFunc(args.Operands, isRootOrHome) {
		return &removeRootHome
	}
	return graver(forced, broken)
}

func (l *locator) judgeOperands(c *shell.Command, operands []shell.Word, recursive bool) (broken *Rule, scratch bool) {
	scratch = len(operands) > 0
	fed := false
	for _, word := range operands {
		if fedByXargs(c, word) && fed {
			continue
		}
		fed = fed || fedByXargs(c, word)
		var rule *Rule
		var harmless bool
		if find := findBehind(c, word); find != nil {
			rule, harmless = l.judgeMatches(find)
		} else {
			rule, harmless = l.judgeAll(removed(c, word, recursive))
		}
		broken, scratch = graver(broken, rule), scratch && harmless
	}
	return broken, scratch
}

// removed gives what one operand has rm delete.
func removed(c *shell.Command, word shell.Word, recursive bool) []deletion {
	var deletions []deletion
	if fedByXargs(c, word) {
		word = shell.Word{Text: "*", Glob: true, Substituted: true}
		if lister := source(c); lister != nil && slices.Contains([]string{"ls", "fd", "grep"}, lister.Name) {
			deletions = listed(lister)
		} else if lister != nil && lister.Name == "echo" && !recursive {
			return nil // Its words are among the operands.
		}
	}
	d := deletion{word, c.Folders, oneFile}
	if recursive {
		d.extent = wholeTree
	} else if word.Glob {
		d.extent = manyFiles
	}
	return append(deletions, d)
}

// forcedRule names a recursive rm that is forced by its spelling, as dcg does.
func forcedRule(words []shell.Word, args shell.Arguments) *Rule {
	switch {
	case !args.Has("-f --force"):
		return nil
	case args.Has("--recursive") && args.Has("--force"):
		return &removeLong
	case !slices.ContainsFunc(words, isRecursiveForceCluster):
		return &removeSeparate
	case slices.ContainsFunc(args.Operands, func(word shell.Word) bool {
		return word.Base == "HOME" || strings.IndexAny(word.Text, "/~") == 0
	}):
		return &removeRootHome
	}
	return &removeGeneral
}

func isRootOrHome(word shell.Word) bool {
	rest := word.Text
	if word.Base == "HOME" {
		rest = "/" + word.Rest
	}
	return slices.Contains([]string{"/", "/*"}, path.Clean(rest))
}

func isRecursiveForceCluster(word shell.Word) bool {
	text := word.Text
	return len(text) > 2 && text[0] == '-' && text[1] != '-' && strings.ContainsAny(text, "rR") && strings.Contains(text, "f")
}
