// Package rule reads the allow and deny rules of the gate, written
// scope:pattern, and refuses a rule that could never match.
package rule

import (
	"errors"
	"path"
	"strings"

	"integrity/scan/secret"
)

// Scopes that the gate treats in a way of their own.
const (
	Shell    = "shell"
	Edit     = "edit"
	MCP      = "mcp"
	Read     = "read"
	External = "external_directory"
)

// Rule is one entry of an allow or deny list.
type Rule struct {
	// Text is the rule as the user wrote it, less any secret. It is for showing.
	Text string
	// Scope is the action that the rule is about, under its OpenCode V2 name.
	Scope string
	// Pattern selects among the action's resources. Empty means all of them.
	Pattern string
}

// IsExact reports whether the rule spells one whole command. As an allow rule, it then outranks the guard.
func (r Rule) IsExact() bool {
	return r.Scope == Shell && r.Pattern != "" && !strings.ContainsAny(r.Pattern, "*?")
}

// Parse reads a rule. Its errors never quote the rule, so the caller should
// say where it stands.
func Parse(text string) (Rule, error) {
	text = strings.TrimSpace(text)
	scope, pattern, hasPattern := strings.Cut(text, ":")
	r := Rule{Text: secret.MaskPattern(text), Scope: Scope(strings.TrimSpace(scope)), Pattern: strings.TrimSpace(pattern)}
	switch {
	case text == "":
		return Rule{}, errors.New("the rule is empty; remove it")
	case !known(r.Scope) && (hasPattern || !isToolID(r.Scope)):
		return Rule{}, errors.New("the rule has no known scope, so it can never match; " +
			"start it with shell:, edit:, mcp: or read:, or name a whole action such as webfetch")
	case hasPattern && r.Pattern == "":
		return Rule{}, errors.New("the rule has nothing after its colon, so it can never match; add a pattern or drop the colon")
	case r.Pattern == "" || r.Pattern == "*":
		r.Pattern = ""
		return r, nil
	}
	var err error
	switch r.Scope {
	case Shell:
		err = checkCommand(r.Pattern)
	case Edit, Read, External:
		r.Pattern, err = cleanPath(r.Pattern)
	case "webfetch", "websearch", "question", "todowrite":
		err = errors.New(r.Scope + " takes no pattern, so the rule can never match; write " + r.Scope + " alone")
	}
	if err != nil {
		return Rule{}, err
	}
	return r, nil
}

// ParseAllow is Parse for an entry of the allow list, where fewer rules can match.
func ParseAllow(text string) (Rule, error) {
	r, err := Parse(text)
	if err == nil && r.Scope == External {
		return Rule{}, errors.New("external_directory always asks, so an allow rule can never match; remove it")
	}
	return r, err
}

// Scope gives the scope that covers an action or tool of either OpenCode version.
func Scope(action string) string {
	switch action {
	case "bash":
		return Shell
	case "write", "patch", "apply_patch", "multiedit":
		return Edit
	case "task":
		return "subagent"
	}
	return action
}

// IsToolScope reports whether a scope is that of tools that are built in.
func IsToolScope(scope string) bool {
	switch scope {
	case Shell, Edit, Read, "webfetch", "websearch", "grep", "glob", "list", "question", "skill", "subagent", "lsp", "todowrite",
		"codesearch":
		return true
	}
	return false
}

func known(scope string) bool {
	return IsToolScope(scope) || scope == MCP || scope == External || scope == "opencode_read_mcp_resource"
}

// isToolID reports whether name has the form server_tool, which is the action
// of one MCP tool, and is not a slip of the pen for a built-in action.
func isToolID(name string) bool {
	foreign := func(c rune) bool {
		return c != '_' && c != '-' && (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z')
	}
	return strings.Contains(strings.Trim(name, "_"), "_") && !strings.ContainsFunc(name, foreign) &&
		!known(strings.ReplaceAll(name, "_", "")) && !strings.HasPrefix(name, "external_dir")
}

// checkCommand refuses a pattern that joins commands: each is matched alone.
func checkCommand(pattern string) error {
	if strings.ContainsAny(pattern, `'"\`) {
		return nil // The operator may be quoted, and so be an argument.
	}
	for word := range strings.FieldsSeq(pattern) {
		if word == "|" || word == "||" || word == "&&" || strings.HasSuffix(word, ";") {
			return errors.New("the rule joins commands, which are matched one by one, so it can never match; write a rule for each")
		}
	}
	return nil
}

// cleanPath brings a path pattern into the form in which paths are matched.
func cleanPath(pattern string) (string, error) {
	pattern = strings.ReplaceAll(pattern, `\`, "/")
	if strings.HasSuffix(pattern, "/") {
		return "", errors.New("the rule ends in a slash, so it can never match a file; add * after it")
	}
	if wild := strings.IndexAny(pattern, "*?"); wild >= 0 && strings.Contains(pattern[wild:]+"/", "/../") {
		return "", errors.New("the rule has .. after a wildcard, so it can never match a cleaned path; write the path without it")
	}
	return path.Clean(pattern), nil
}
