package other

import (
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/scan/secret"
)

// isPartial holds for a file that is mostly not an agent's, so that only some of its keys count.
func (f file) isPartial() bool { return f.only != nil || f.sections != nil }

// counted returns the part of a config that steers an agent.
func (f file) counted(root *jsonc.Value) *jsonc.Value {
	switch {
	case f.tasks:
		return automaticTasks(root)
	case !f.isPartial():
		return root
	}
	kept := &jsonc.Value{Kind: jsonc.Object, Start: root.Start}
	for _, member := range root.Members {
		isNamed := func(glob string) bool { return matches(glob, member.Key) }
		if i := slices.IndexFunc(f.sections, func(section file) bool { return isNamed(section.path) }); i >= 0 {
			if member.Value = f.sections[i].counted(member.Value); len(member.Value.Members) > 0 {
				kept.Members = append(kept.Members, member)
			}
		} else if slices.ContainsFunc(f.only, isNamed) && (f.format != inDotenv || !secret.Name(member.Key)) {
			kept.Members = append(kept.Members, member)
		}
	}
	return kept
}

// automaticTasks returns the tasks that run when the folder opens, those that they depend on, and the settings that all tasks share.
func automaticTasks(root *jsonc.Value) *jsonc.Value {
	byName, isChosen := map[string][]*jsonc.Value{}, map[*jsonc.Value]bool{}
	var chosen []*jsonc.Value
	choose := func(tasks ...*jsonc.Value) {
		for _, task := range tasks {
			if !isChosen[task] {
				isChosen[task], chosen = true, append(chosen, task)
			}
		}
	}
	shared := &jsonc.Value{Kind: jsonc.Object}
	for _, scope := range []*jsonc.Value{root, root.Get("windows"), root.Get("osx"), root.Get("linux")} {
		for _, task := range scope.Get("tasks").List() {
			for _, key := range []string{"label", "taskName", "identifier", "script"} {
				if name := task.Get(key).Str(); name != "" {
					byName[name] = append(byName[name], task)
				}
			}
			if strings.EqualFold(task.Get("runOptions", "runOn").Str(), "folderOpen") {
				choose(task)
			}
		}
	}
	for i := 0; i < len(chosen); i++ {
		needs := chosen[i].Get("dependsOn")
		for _, need := range append([]*jsonc.Value{needs}, needs.List()...) {
			for _, name := range []string{need.Str(), strings.TrimPrefix(need.Str(), "npm: "), need.Get("script").Str()} {
				choose(byName[name]...)
				delete(byName, name)
			}
		}
	}
	if len(chosen) > 0 {
		shared.Members = slices.DeleteFunc(slices.Clone(root.Members), func(member jsonc.Member) bool {
			return member.Key == "tasks" || member.Key == "version"
		})
		tasks := &jsonc.Value{Kind: jsonc.Array, Items: chosen, Start: chosen[0].Start}
		shared.Members = append(shared.Members, jsonc.Member{Key: "tasks", Start: tasks.Start, Value: tasks})
	}
	return shared
}
