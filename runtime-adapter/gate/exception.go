package gate

import (
	"slices"
	"strings"

	"integrity/audit/settings/rule"
	"integrity/scan/shell"
)

// exceptions gives the commands of a line that an allow rule spells exactly, which the guard therefore passes over.
// The rule vouches for its words alone: not for what is piped in, for a wrapper, or for a folder outside the project.
func (g *Gate) exceptions(script *shell.Script, dir string) (excepted []*shell.Command) {
	for _, c := range script.Commands {
		if c.Origin != shell.Written || c.Wrapper != nil || c.Input != "" || c.Upstream != nil {
			continue
		}
		if slices.ContainsFunc(g.allow, func(r rule.Rule) bool {
			return r.IsExact() && (r.Pattern == asWritten(c) || len(c.Assigns) == 0 && r.Pattern == unambiguous(c.Words))
		}) && !slices.ContainsFunc(c.Folders, func(folder *shell.Folder) bool { return !g.staysInProject(dir, folder) }) {
			excepted = append(excepted, c)
		}
	}
	return excepted
}

func (g *Gate) staysInProject(dir string, folder *shell.Folder) bool {
	dirs, known := g.places.reached(dir, folder)
	return known && !slices.ContainsFunc(dirs, func(dir string) bool { return !within(dir, g.places.project) })
}

// without gives a command line with true in place of each excepted command, for dcg, which judges whole lines.
func without(line string, excepted []*shell.Command) string {
	var rest strings.Builder
	at := 0
	for _, c := range excepted {
		if c.Start >= at && c.End <= len(line) && strings.Join(strings.Fields(line[c.Start:c.End]), " ") == asWritten(c) {
			rest.WriteString(line[at:c.Start] + "true")
			at = c.End
		}
	}
	return rest.String() + line[at:]
}
