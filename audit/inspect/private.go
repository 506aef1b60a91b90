package inspect

import (
	"strings"

	"integrity/scan/secret"
)

// isPrivate holds for a file that no finding may quote: one that is there to hold secrets, or that git ignores and so
// nobody meant to publish. A package's files are public.
func (in *inspection) isPrivate(name string) bool {
	if strings.Contains("/"+name, "/node_modules/") {
		return false
	}
	_, isConfig := in.a.Fields[name] // of which only the prompts are quoted
	return secret.File(name) && !isConfig || in.roles.private[name] ||
		in.a.IsInstalled(name) && in.Tree.Ignores(in.Tree.Named(name))
}
