package review

import (
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"integrity/audit/agent/opencode"
	"integrity/audit/agent/other"
	"integrity/audit/compare"
	"integrity/audit/project"
	"integrity/audit/settings"
	"integrity/lockfile"
)

// loosened lists the ways in which today's lock checks or forbids less than the baseline.
func loosened(history *History) (concerns []Concern, _ error) {
	now := history.project.Locked
	switch {
	case history.Baseline == nil:
		return nil, nil
	case now == nil:
		return []Concern{{Message: "the lock is gone"}}, nil
	}
	old, err := project.SettingsIn(history.Baseline)
	if err != nil {
		return nil, err
	}
	for _, way := range history.project.Layers.Locked.Loosens(old) {
		concerns = append(concerns, Concern{Message: way, Path: settings.ProjectFile})
	}
	if history.Baseline.IncludeGlobal && !now.IncludeGlobal {
		concerns = append(concerns, Concern{Message: "global assets are no longer locked"})
	}
	for _, d := range history.Drift {
		for _, field := range permissionFields(history, d) {
			if how := loosening(d.Kind, field); how != "" {
				concerns = append(concerns, Concern{field.Name + " " + how, d.Path, d.Line})
			}
		}
		if strings.HasSuffix(d.Field, " (order)") && d.DetailChange == lockfile.Changed && !changesRules(history.Drift, d) {
			concerns = append(concerns, Concern{strings.TrimSuffix(d.Field, " (order)") + " has another order, and the last match wins",
				d.Path, d.Line})
		}
		if d.Kind == lockfile.Config && d.Change == lockfile.Removed && path.Base(d.ID) == lockfile.FileName {
			concerns = append(concerns, Concern{Message: d.ID + " is gone"})
		}
	}
	return concerns, nil
}

// loosening says how a field has become laxer, or nothing if it has not. Rules that cannot be read may say anything.
func loosening(kind lockfile.Kind, field FieldTexts) string {
	switch isOther := kind == lockfile.Other; {
	case isOther && other.Loosens(field.Name, field.Old, field.New), !isOther && permitsMore(field):
		return "allows more, or forbids less"
	case field.Withheld != "" && (field.isDocument || isOther && other.HoldsRules(field.Name) || !isOther && holdsRules(field.Name)):
		return "may allow more, and cannot be compared: " + field.Withheld
	}
	return ""
}

// changesRules reports whether a rule was added to or removed from the table whose order has drifted, which explains that.
func changesRules(drift []compare.Drift, order compare.Drift) bool {
	return slices.ContainsFunc(drift, func(d compare.Drift) bool { return d.Key() == order.Key() && d.DetailChange != lockfile.Changed })
}

// permissionFields returns both sides of the fields that a drift may have changed rules in, be they in a config or an agent's frontmatter.
func permissionFields(history *History, d compare.Drift) []FieldTexts {
	keys := []string{"permission", "permissions", "tools"}
	switch {
	case d.Kind == lockfile.Other:
		keys = other.FrontmatterKeys
	case d.Kind != lockfile.Config && d.Kind != lockfile.Agent:
		return nil
	case d.Kind == lockfile.Agent && d.Change == lockfile.Removed && !opencode.IsBuiltInAgent(d.ID): // its rules go with it
		return nil
	}
	fields := []FieldTexts{{Name: d.Field, Texts: history.Field(d)}}
	if d.Change != lockfile.Changed {
		fields = history.Fields(d)
	}
	for _, change := range d.Paths {
		if d.Kind == lockfile.Agent || d.Kind == lockfile.Other && change.Change != lockfile.Removed && path.Ext(change.Path) == ".md" {
			texts := history.File(d, change)
			if texts.Withheld != "" && strings.EqualFold(path.Ext(change.Path), ".md") {
				fields = append(fields, FieldTexts{Name: change.Path, Texts: texts, isDocument: true})
			}
			for _, key := range keys {
				fields = append(fields, FieldTexts{Name: string(d.Kind) + " " + d.ID + "." + key,
					Texts: Texts{Old: inFrontmatter(texts.Old, key), New: inFrontmatter(texts.New, key)}})
			}
		}
	}
	return fields
}

// inFrontmatter returns the YAML of one key of a document's frontmatter. It is cut out by its indentation,
// since OpenCode forgives mistakes in the other keys that a YAML parser does not.
func inFrontmatter(document, key string) string {
	header, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(document, "\ufeff"), "---"), "\n---")
	var value strings.Builder
	inside := false
	for line := range strings.Lines(header) {
		if name, rest, _ := strings.Cut(line, ":"); !strings.ContainsAny(line[:1], " \t\r\n-#") {
			inside, line = strings.Trim(name, `"' `) == key, rest
		}
		if inside {
			value.WriteString(line)
		}
	}
	return value.String()
}

// rule is one entry of a permission table, a list of statements or a table of tools. A higher strictness forbids more.
type rule struct {
	pattern    string
	strictness int
}

var strictness = map[string]int{"allow": 1, "true": 1, "ask": 2, "deny": 3, "false": 3}

// rulesIn lists the rules in a value, in order. The value is YAML, of which JSON is a part.
func rulesIn(node *yaml.Node, pattern string) (rules []rule) {
	children := node.Content
	switch {
	case node.Kind == yaml.ScalarNode && strictness[node.Value] > 0:
		return []rule{{pattern, strictness[node.Value]}}
	case node.Kind == yaml.SequenceNode && len(children) == 2 && children[0].Kind == yaml.ScalarNode: // a [pattern, value] pair
		return rulesIn(children[1], pattern+" "+children[0].Value)
	case node.Kind == yaml.MappingNode:
		var statement struct{ Action, Resource, Effect string }
		if node.Decode(&statement) == nil && strictness[statement.Effect] > 0 {
			return []rule{{statement.Action + " " + statement.Resource, strictness[statement.Effect]}}
		}
		for pair := range slices.Chunk(children, 2) {
			rules = append(rules, rulesIn(pair[1], pattern+" "+pair[0].Value)...)
		}
		return rules
	}
	for _, child := range children {
		rules = append(rules, rulesIn(child, pattern)...)
	}
	return rules
}

func holdsRules(field string) bool {
	return slices.ContainsFunc(strings.Split(field, "."), func(key string) bool {
		return slices.Contains([]string{"permission", "permissions", "policies", "tools"}, key)
	})
}

// permitsMore reports whether a field holds rules, and one of them was dropped, relaxed, or overruled by a laxer one. The last match wins.
func permitsMore(field FieldTexts) bool {
	keys := strings.Split(field.Name, ".")
	// Policies and tools allow by default, so a new allowance there says nothing.
	allowanceCounts := slices.Contains(keys, "permission") || slices.Contains(keys, "permissions")
	if !holdsRules(field.Name) {
		return false
	}
	var sides [2][]rule
	for i, text := range []string{field.Old, field.New} {
		var node yaml.Node
		if yaml.Unmarshal([]byte(text), &node) != nil {
			return field.Old != field.New // what cannot be read may say anything
		}
		sides[i] = rulesIn(&node, "")
	}
	was, position, strictest := map[string]int{}, map[string]int{}, 0
	for i, r := range sides[0] {
		was[r.pattern], position[r.pattern], strictest = r.strictness, i+1, max(strictest, r.strictness)
	}
	// latest[s] is the highest old position among the rules of strictness s so far.
	var latest [4]int
	dropped := maps.Clone(was)
	for _, r := range sides[1] {
		old, known := was[r.pattern]
		if r.strictness < old || !known && allowanceCounts && r.strictness < max(strictest, strictness["ask"]) ||
			known && slices.Max(append(latest[r.strictness+1:], 0)) > position[r.pattern] {
			return true
		}
		latest[r.strictness] = max(latest[r.strictness], position[r.pattern])
		delete(dropped, r.pattern)
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(dropped)), func(s int) bool { return s > strictness["allow"] })
}
