package opencode

import (
	"bytes"
	"slices"

	"integrity/audit/jsonc"
	"integrity/audit/store"
	"integrity/audit/tree"
)

// The names of integrity's own plugin.
const (
	// AdapterID is its id, and the name of its command.
	AdapterID = "integrity"
	// AdapterPackage is its npm package.
	AdapterPackage = "opencode-integrity-lock"
	// AdapterFile is where `integrity adapter install` puts it, below a config folder. Both versions look there.
	AdapterFile = "plugins/" + AdapterID + ".js"
	// AdapterTerminalDir holds its part for V2's terminal interface. V2 takes the folder's name as an id, which must be another.
	AdapterTerminalDir = "plugins/" + AdapterID + "-notices"
	// AdapterBinarySlot comes before the one value in its source that differs between installs: the path of the binary, or "".
	AdapterBinarySlot = " INSTALLED_BINARY = "
)

// Options are the options that one config gives to integrity's plugin. Value is nil if it lists the plugin with none.
type Options struct {
	Source tree.Place
	Doc    *jsonc.Document
	Value  *jsonc.Value
}

// AdapterOptions returns those options from the configs in some folders, in the order of loading.
// A config that does not parse gives none: reporting it is discovery's job.
func AdapterOptions(t *tree.Tree, dirs ...tree.Place) (found []Options) {
	for _, dir := range dirs {
		for _, file := range []tree.Place{dir.Child("opencode.json"), dir.Child("opencode.jsonc")} {
			text, _ := t.Read(file, jsonc.MaxSize)
			if !bytes.Contains(text, []byte(AdapterPackage)) {
				continue
			}
			doc, err := jsonc.ParseObject(text)
			if err != nil {
				continue
			}
			for _, entry := range slices.Concat(doc.Root.Get("plugin").List(), doc.Root.Get("plugins").List()) {
				spec, options := PluginEntry(entry)
				if name, _ := store.SplitSpec(spec); name == AdapterPackage {
					found = append(found, Options{file, doc, options})
				}
			}
		}
	}
	return found
}
