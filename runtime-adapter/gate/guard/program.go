package guard

import (
	"path"
	"slices"
	"strings"

	"integrity/scan/shell"
)

// checkProgram looks for a language's own ways to delete. The shell commands
// that a program starts are among the script's commands already.
func (l *locator) checkProgram(p *shell.Program) *Rule {
	for _, call := range p.Calls {
		tree := slices.Contains([]string{
			"rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir", "remove_entry", "remove_entry_secure", "rimraf", "rimrafSync",
		}, call.Name)
		if !tree && !slices.Contains([]string{
			"rm", "rm_f", "rmSync", "rmdir", "rmdirSync", "remove", "removeSync", "removedirs", "unlink", "unlinkSync", "delete",
		}, call.Name) {
			continue
		}
		arguments, target, called := p.Arguments(call)
		if !called {
			continue
		}
		tree = tree || p.Language == "javascript" && strings.Contains(arguments, "recursive")
		// Lists and maps have methods of these names too.
		ambiguous := slices.Contains([]string{"remove", "delete"}, call.Name) &&
			!slices.Contains([]string{"os", "fs", "File", "Dir", "FileUtils", "Deno"}, call.Receiver) &&
			(p.Language != "python" || call.Receiver != "" ||
				!strings.Contains(p.Text, "from os import") && !strings.Contains(p.Text, "__import__"))
		scratch := path.IsAbs(target) && l.zoneOf(l.step(location{}, shell.Literal(target)), false) == temporary
		switch {
		case ambiguous:
		case tree && (p.Language == "python" || !scratch):
			return &Rule{ID: "heredoc." + p.Language + ":remove-tree", Reason: "the inline program deletes a whole tree without asking",
				Safer: moveAway}
		case !tree && (p.Language == "python" || isSystemPath(target) && !scratch):
			return &Rule{ID: "heredoc." + p.Language + ":remove-file", Reason: "the inline program deletes files",
				Safer: "rm PATH, which shows what is deleted"}
		}
	}
	return nil
}
