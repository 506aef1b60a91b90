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
	var deletions []deletion
	finds := false
	for _, word := range args.Operands {
		if find := findBehind(c, word); find != nil {
			deletions, finds = append(deletions, found(find)...), true
			continue
		}
		d := deletion{word, c.Folders, oneFile}
		if fedByXargs(c, word) {
			d.word, d.extent = shell.Word{Text: "*", Glob: true, Substituted: true}, manyFiles
			if lister := source(c); lister != nil && (lister.Name == "ls" || lister.Name == "fd" || lister.Name == "grep") {
				deletions = append(deletions, listed(lister)...)
			} else if lister != nil && lister.Name == "echo" && !recursive {
				continue // Its words are among the operands.
			}
		}
		if recursive {
			d.extent = wholeTree
		} else if word.Glob {
			d.extent = manyFiles
		}
		deletions = append(deletions, d)
	}
	broken, scratch := l.judgeAll(deletions)
	// The rm in an unknown program's arguments may be its own subcommand, as in pnpm rm -r.
	if c.Origin == shell.Guessed && args.Has("--dry-run --dryrun") {
		return nil
	} else if c.Origin == shell.Guessed && broken != nil && broken.Asks {
		broken = nil
	}
	if finds {
		broken = advising(broken, findPrint)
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
	if from := source(c); from != nil && from.Name == "find" && fedByXargs(c, word) &&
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
			_, scratch := l.judgeAll(found(c))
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
		if c.Name == "rm" && slices.ContainsFunc(c.Args(), func(word shell.Word) bool {
			return word.Computed && (source(c) == find || strings.HasPrefix(strings.TrimLeft(word.Text, "$(`"), "find "))
		}) {
			broken, _ := l.judgeAll(found(find))
			return advising(broken, findPrint)
		}
	}
	return nil
}

const rsyncValued = "-e -f -T -B -M --rsh --filter --exclude --include --exclude-from --include-from --files-from --rsync-path --port " +
	"--chmod --chown --link-dest --backup-dir --log-file --bwlimit --timeout --temp-dir --password-file --max-delete"

func (l *locator) checkRsync(c *shell.Command) *Rule {
	args := shell.Split(c.Args(), rsyncValued)
	if len(args.Operands) < 2 || args.Has("-n --dry-run --list-only") {
		return nil
	}
	if !slices.ContainsFunc(args.Options, func(o shell.Option) bool { return strings.HasPrefix(o.Name, "--del") && o.Name != "--delay-updates" }) {
		return l.checkCopy(c, args)
	}
	const safer = "the same rsync with --dry-run, or without --delete"
	sources, target := args.Operands[:len(args.Operands)-1], args.Operands[len(args.Operands)-1]
	if host, rest, remote := strings.Cut(target.Text, ":"); remote && len(host) > 1 && !strings.ContainsAny(host, "/{") {
		return advising(when(!below(path.Clean(rest), "/tmp"), &deleteOutside), safer)
	}
	reach := allBelow
	if slices.ContainsFunc(args.Values("--exclude -f --filter"), func(word shell.Word) bool { return strings.Contains(word.Text, ".git") }) {
		reach = someBelow
	}
	var deletions []deletion
	for _, from := range sources {
		mirror := target
		if !strings.HasSuffix(from.Text, "/") { // Without a slash, the folder itself is copied into the target.
			mirror = inside(target, path.Base(from.Text))
		}
		deletions = append(deletions, deletion{mirror, c.Folders, reach})
	}
	broken, _ := l.judgeAll(deletions)
	return advising(broken, safer)
}
