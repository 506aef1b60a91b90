package adapter

import (
	"context"
	"encoding/json"
	"slices"

	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/runtime-adapter/relay"
)

// skillFile is where a skill that a plugin added says it lies. It is vouched for if that is a file of a locked plugin.
type skillFile struct {
	path    string
	vouched bool
}

type skillsRequest struct {
	// Skills are all that OpenCode has loaded, but for those built in.
	Skills []struct{ Name, Path, Description, Content string } `json:"skills"`
}

// skills compares the loaded skills that no check has found, which plugins have added, with what was first seen of them.
func (c *child) skills(_ context.Context, request skillsRequest) struct{} {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	r := c.latest.Load()
	c.lists.forgetSkills()
	discovered := r.skillPaths()
	for _, skill := range request.Skills {
		if discovered[skill.Path] || discovered[c.realName(skill.Path)] || discovered[tree.Resolved(skill.Path)] {
			continue
		}
		file := skillFile{path: skill.Path, vouched: r.inLockedPlugin(skill.Path)}
		if file.path == "" {
			file.path = "(no file)"
		}
		text, _ := json.Marshal(skill.Description + "\n\n" + skill.Content) // a string always does
		list := relay.List{Server: skill.Name, Part: lockfile.PartInstructions, Entries: []json.RawMessage{text}, Complete: true}
		c.store(r, servedList{list, file})
	}
	c.publish()
	return struct{}{}
}

// skillPaths are those of the skills that the project and the user declare.
func (r *checkResult) skillPaths() map[string]bool {
	paths := map[string]bool{}
	for _, item := range slices.Concat(r.discovered(), r.globalItems()) {
		for _, document := range item.Documents {
			paths[document.Path] = paths[document.Path] || item.Kind == lockfile.Skill
		}
	}
	return paths
}

// inLockedPlugin reports whether a file's findings were accepted with the plugin that has it.
func (r *checkResult) inLockedPlugin(path string) bool {
	has := func(content *tree.Content) bool {
		return slices.ContainsFunc(content.Files, func(file tree.ContentFile) bool { return file.Path == path })
	}
	for _, e := range r.pluginAssets {
		found := has(e.Content)
		for _, cached := range e.Copies {
			found = found || has(cached.Content)
		}
		if found && e.result.Locked && !e.drifted {
			return true
		}
	}
	return false
}
