package other

import (
	"cmp"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/scan/secret"
)

// fields splits a declaration, and lets a review see what its hooks and tasks run.
func fields(decl asset.Declaration) []asset.Field {
	list, commands := schema.Fields(decl), map[string][]string{}
	eachShownCommand(decl.Path, decl.Value, func(keys []string, line string) {
		name := asset.FieldName(keys)
		commands[name] = append(commands[name], line)
	})
	for i, field := range list {
		list[i].Shown = cmp.Or(field.Shown, strings.Join(commands[field.Name], "\n"))
	}
	return list
}

// eachShownCommand visits masked command lines with the keys of their field, which ends at the first list.
// Servers are left out, as OpenCode's are: their arguments are where a secret without a label stands.
func eachShownCommand(keys []string, value *jsonc.Value, visit func(keys []string, line string)) {
	var walk func(keys []string, key string, value, args *jsonc.Value, inList bool)
	walk = func(keys []string, key string, value, args *jsonc.Value, inList bool) {
		if holdsServers(key) || slices.Contains(schema.ValueHolders, key) {
			return
		}
		words := value.Strings()
		if value.Str() != "" {
			words = []string{value.Text}
		}
		isGroup := slices.Contains(lifecycleKeys, key)
		if len(words) > 0 && (isGroup || slices.Contains(shownCommandKeys, key)) {
			if inList { // elsewhere, the arguments are a field of their own
				words = slices.Concat(words, args.Strings())
			}
			words, _ = secret.StripArgs(words)
			visit(keys, secret.Mask(strings.Join(words, " ")))
		}
		for _, item := range value.Items {
			walk(keys, "", item, nil, true)
		}
		args = value.Get("args")
		for _, member := range value.Members {
			below, inner := keys, member.Key
			if isGroup {
				inner = key
			}
			if !inList {
				below = append(slices.Clip(keys), member.Key)
			}
			walk(below, inner, member.Value, args, inList)
		}
	}
	walk(keys, keys[0], value, nil, false)
}
