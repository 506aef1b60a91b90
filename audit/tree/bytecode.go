package tree

import (
	"path/filepath"
	"slices"
	"strings"
)

const bytecodeFolder = "__pycache__"

// Bytecode names the files that Python may run in place of a source that was gathered, and that were not gathered themselves.
func (c *Content) Bytecode() (names []string) {
	t := c.tree
	for _, file := range c.Files {
		module, isSource := strings.CutSuffix(file.Name, ".py")
		if !isSource {
			continue
		}
		cache := Place{strings.TrimSuffix(file.Name, file.Base()) + bytecodeFolder, filepath.Join(filepath.Dir(file.Path), bytecodeFolder)}
		prefix := module[strings.LastIndexByte(module, '/')+1:] + "."
		for _, entry := range t.List(cache) {
			if strings.HasPrefix(entry.Name, prefix) && filepath.Ext(entry.Name) == ".pyc" {
				names = append(names, cache.Child(entry.Name).Name)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	gathered := make(map[string]bool, len(c.Files))
	for _, file := range c.Files {
		gathered[file.Name] = true
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return gathered[name] })
}
