package literal

import (
	"slices"
	"strings"
)

// configuration finds what a config hook adds: config.skills.paths.push(folder), config.mcp.name = {command: [...]}.
func (r *reader) configuration(names *Names, i int) {
	isMember := r.Text(i-1) == "." || r.Text(i-1) == "?."
	switch name := r.Text(i); {
	case name == "skills" && isMember && (isConfig(r.Text(i-2)) || r.Text(i+2) == "paths" || r.Text(i+2) == "{"):
		names.Skills = append(names.Skills, r.added(i+1, "paths")...)
	case name == "skills" && r.Text(i+1) == ":" && r.Text(i+2) == "{": // Object.assign(config, {skills: {paths: [...]}})
		names.Skills = append(names.Skills, r.added(i+2, "paths")...)
	case !isMember && r.Text(i+1) == "." && r.holds(i, "skills", "paths"):
		names.Skills = append(names.Skills, r.added(i+1, "paths")...)
	case !isMember && r.Text(i+1) == "." && r.holds(i, "instructions"):
		names.Instructions = append(names.Instructions, r.added(i+1, "")...)
	case name == "instructions" && isMember && isConfig(r.Text(i-2)):
		names.Instructions = append(names.Instructions, r.added(i+1, "")...)
	case name == "type" && r.Text(i+1) == ":" && r.Meaning(i+2) == "local":
		open := max(0, r.enclosing(i))
		if words := flatten(r.option(open, "command")); len(words) > 0 {
			server := Command{Words: words, Assigns: r.environment(open, "environment"), Folder: r.option(open, "cwd"), Line: r.Line(i)}
			names.Servers = append(names.Servers, server)
		}
	}
}

// holds reports whether a variable stands for a member of the config, as after `const paths = config.skills.paths ??= []`.
func (r *reader) holds(use int, members ...string) bool {
	assignments := r.assigned[r.Text(use)]
	before, _ := slices.BinarySearch(assignments, use)
	if before == 0 {
		return false
	}
	at := assignments[before-1]
	if r.Text(at) == "(" {
		at++
	}
	return slices.Contains(members, r.Text(at+2)) && (isConfig(r.Text(at)) || r.Text(at) == "skills")
}

// isConfig holds for the usual names of the hook's parameter, and for the end of a cast.
func isConfig(name string) bool {
	name = strings.ToLower(name)
	return len(name) == 1 || name == "input" || strings.Contains(name, "conf") || strings.Contains(name, "cfg")
}

// added reads what follows the name of a list, or of an object with the list under a key, and gives what it puts in the list.
func (r *reader) added(i int, key string) (found []Name) {
	add := func(open int) {
		for _, item := range r.items(open) {
			value := r.value(item)
			if r.Text(item) == "..." && !strings.HasPrefix(value, listBreak) {
				if r.Text(item+2) == "Set" {
					found = append(found, r.added(item+3, "")...)
				}
				continue // what the list held before
			}
			for _, path := range flatten(value) {
				found = append(found, Name{path, r.Line(item)})
			}
		}
	}
	for ; r.spend(1); i++ {
		switch text := r.Text(i); {
		case text == "push" || text == "unshift" || text == "concat":
			add(i + 1)
			return found
		case text == "[" && r.IsName(i-1): // an index
			return found
		case text == "[":
			add(i)
			if i = r.end(i); r.Text(i+1) != ")" && r.Text(i+1) != "." {
				return found
			}
		case text == "{":
			for _, member := range r.items(i) {
				if key != "" && r.Meaning(member) == key && r.Text(member+1) == ":" {
					found = append(found, r.added(member+2, "")...)
				}
			}
			if i = r.end(i); r.Text(i+1) != ")" {
				return found
			}
		case r.IsName(i) && strings.HasPrefix(r.variable(text, i), listBreak) && r.Text(i-1) == "=":
			for _, path := range flatten(r.variable(text, i)) {
				found = append(found, Name{path, r.Line(i)})
			}
			return found
		case text == key && key != "", slices.Contains([]string{".", "?.", "?", "|", "=", "!", "(", ")", "...", "new", "Set"}, text):
		default:
			return found
		}
	}
	return found
}
