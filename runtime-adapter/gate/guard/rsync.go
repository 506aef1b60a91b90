package guard

import (
	"path"
	"slices"
	"strings"

	"integrity/scan/shell"
)

const rsyncValued = "-e -f -T -B -M --rsh --filter --exclude --include --exclude-from --include-from --files-from --rsync-path --port " +
	"--chmod --chown --link-dest --backup-dir --log-file --bwlimit --timeout --temp-dir --password-file --max-delete"

// RsyncArguments reads a command line of rsync, and says whether it deletes what the source lacks.
func RsyncArguments(c *shell.Command) (args shell.Arguments, deletes bool) {
	args = shell.Split(c.Args(), rsyncValued)
	return args, slices.ContainsFunc(args.Options, func(o shell.Option) bool {
		return strings.HasPrefix(o.Name, "--del") && o.Name != "--delay-updates"
	})
}

func (l *locator) checkRsync(c *shell.Command) *Rule {
	args, deletes := RsyncArguments(c)
	if len(args.Operands) < 2 || args.Has("-n --dry-run --list-only") {
		return nil
	}
	if !deletes {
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
