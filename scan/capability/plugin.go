package capability

import "slices"

// pluginIDs finds the `id` of each object that also has a plugin's entry function.
func (c *collector) pluginIDs() (ids []PluginID) {
	type object struct {
		id       int // the token that gives the id
		isPlugin bool
	}
	var open []object
	var found []int
	constants := map[string]int{}
	for i, t := range c.tokens {
		switch text := c.text(i); {
		case text == "{":
			open = append(open, object{})
		case text == "}" && len(open) > 0:
			if last := open[len(open)-1]; last.isPlugin && last.id > 0 {
				found = append(found, last.id)
			}
			open = open[:len(open)-1]
		case text == "=" && c.kind(i+1) == literal && c.kind(i-1) == name:
			constants[c.text(i-1)] = i + 1
		case len(open) > 0 && (t.kind == name || t.kind == literal) && slices.Contains([]string{"{", ",", "async"}, c.text(i-1)):
			switch c.meaning(i) {
			case "id":
				open[len(open)-1].id = i
				if c.text(i+1) == ":" {
					open[len(open)-1].id = i + 2
				}
			case "setup", "effect", "server", "tui":
				open[len(open)-1].isPlugin = true
			}
		}
	}
	seen := map[string]bool{}
	for _, i := range found {
		if c.kind(i) == name {
			i = constants[c.text(i)]
		}
		if id := c.meaning(i); i > 0 && c.kind(i) == literal && !seen[id] {
			seen[id], ids = true, append(ids, PluginID{id, c.line(int(c.tokens[i].start))})
		}
	}
	return ids
}
