package live

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/mcp"
	"integrity/audit/project"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/scan/secret"
)

// Placeholders are those of a server's stored form. opened names folders that stand for the project
// beside those that declare the server: where OpenCode is open, if that is elsewhere.
func Placeholders(t *tree.Tree, a *snapshot.Asset, opened ...string) mcp.Placeholders {
	// A server inherits our environment too, where a short value is more likely a word than a secret.
	const shortestInherited = 12
	var secrets []string
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= shortestInherited && name != "PWD" && name != "OLDPWD" {
			secrets = append(secrets, slices.DeleteFunc(secret.List(name, value), func(s string) bool { return len(s) < shortestInherited })...)
		}
	}
	for _, start := range a.Item.Servers {
		secrets = slices.Concat(secrets, secret.ListArgs(start.Command), secret.List("", start.URL))
		for _, values := range []map[string]string{start.Environment, start.Headers} {
			for _, name := range slices.Sorted(maps.Keys(values)) {
				found := secret.List(name, values[name])
				if len(found) == 0 && secret.Name(name) && len(values[name]) >= shortestInherited {
					found = []string{values[name]} // a pass phrase, which a digest would have to keep
				}
				secrets = append(secrets, found...)
			}
		}
		opened = append(opened, start.Dir)
	}
	// A server inherits the two folders as the variables spell them, which may be through a link.
	home := t.Home
	if given := t.Env(project.HomeVariable()); filepath.IsAbs(given) && tree.Resolved(given) == home {
		home = given
	}
	if given := os.Getenv("PWD"); filepath.IsAbs(given) && slices.Contains(opened, tree.Resolved(given)) {
		opened = append(opened, given)
	}
	return mcp.NewPlaceholders(t.Root, home, secrets).WithProject(opened...).Against(a.Captured)
}
