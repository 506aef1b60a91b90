package opencode

import (
	"errors"
	"fmt"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/lockfile"
)

func (d *discovery) configFiles(dir tree.Place) {
	for _, ext := range []string{".json", ".jsonc"} {
		d.eachSpelling(dir, "opencode"+ext, func(file tree.Place) { d.configFile(file, forAgent) })
		d.eachSpelling(dir, "tui"+ext, func(file tree.Place) { d.configFile(file, forTerminal) })
	}
}

func (d *discovery) configFile(place tree.Place, terminal bool) {
	if text, ok := d.configText(place); ok {
		d.parseConfig(place, terminal, text)
	}
}

func (d *discovery) configText(place tree.Place) ([]byte, bool) {
	if err := d.CheckRegular(place); err != nil && !d.hidden(place) {
		d.Fail(err)
	}
	if !d.enter(place, tree.File, "config") {
		return nil, false
	}
	text, whole := d.Read(place, jsonc.MaxSize)
	if !whole {
		d.Fail(fmt.Errorf("%s is larger than the limit of %d MiB for a config", place.Name, jsonc.MaxSize>>20))
	}
	return text, whole
}

func (d *discovery) parseConfig(place tree.Place, terminal bool, text []byte) {
	config := d.parse(place, terminal, text)
	if config == nil {
		return
	}
	d.Configs = append(d.Configs, config)
	if injection, ok := config.Doc.Injected(config.Substitution); ok {
		line := config.Doc.Line(injection.Offset)
		d.Injections = append(d.Injections, asset.Injection{Path: place.Name, Reference: injection.Reference, Line: line})
	}
}

// parse returns nil for a file that does not parse. That ends the run, unless the file is nested and may be a template.
func (d *discovery) parse(place tree.Place, terminal bool, text []byte) *asset.Config {
	doc, err := jsonc.ParseObject(text)
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		if d.nested && !syntax.Limit {
			d.warn(place.Name, syntax.Line, "%s, so it is locked as bytes", syntax.Reason)
			d.found(lockfile.Config, place.Name, place).Private = []string{place.Name}
		} else {
			d.Fail(tree.ErrorIn(place.Name, err))
		}
		return nil
	}
	config := &asset.Config{Place: place, Doc: doc, Dir: d.Parent(place), Folder: d.owner, Terminal: terminal}
	config.Substitution = jsonc.Substitution{Env: d.Env, File: func(path string) string {
		text, _ := d.Read(d.Locate(config.Dir, path, path), jsonc.MaxSize)
		return string(text)
	}}
	return config
}

// locate finds a path as a config writes it.
func (d *discovery) locate(config *asset.Config, dir tree.Place, written string) tree.Place {
	return d.Locate(dir, written, config.Expand(written))
}

// declare hands each part of a config to the item that it belongs to.
func (d *discovery) declare(config *asset.Config) {
	d.nested = false // what a config names is loaded whether or not git ignores it
	for _, part := range declarations(config) {
		decl, key := part.Declaration, part.key
		if key.Kind == lockfile.Plugin {
			d.pluginEntry(decl)
			continue
		}
		item := d.item(key.Kind, key.ID)
		d.attach(item, decl, schema.Fields(decl))
		switch name := decl.Path[len(decl.Path)-1]; {
		case key.Kind == lockfile.MCP:
			d.server(item, decl)
		case key.Kind == lockfile.Command:
			d.inlineTemplate(item, decl)
		case key.Kind != lockfile.Config || config.Terminal:
		case name == "instructions":
			d.instructions(item, decl)
		case name == "skills":
			d.skillSources(item, decl)
		case name == "provider" || name == "providers":
			d.providers(item, decl, decl.Value)
		case name == "formatter" || name == "lsp":
			d.builtInPrograms(item, decl, name)
			for _, member := range decl.Value.Entries() {
				d.command(item, config, member.Value)
			}
		case name == "shell" && decl.Value.Is(jsonc.String):
			item.Commands = append(item.Commands, asset.Command{Config: config, Words: []string{decl.Value.Text}, Folders: d.opened(config)})
		}
	}
}

// attach records a declaration, and the files behind its {file:} references.
func (d *discovery) attach(item *asset.Item, decl asset.Declaration, fields []asset.Field) {
	config := decl.Config
	item.AddSource(asset.Source{Place: config.Place, Line: decl.Line})
	item.Declarations = append(item.Declarations, decl)
	item.Fields = append(item.Fields, fields...)
	for _, field := range fields {
		for _, path := range field.Files {
			place := d.Locate(config.Dir, path, jsonc.ExpandEnv(path, d.Env))
			if d.Is(place, tree.Dir) {
				continue
			}
			asset.AddNew(&item.Content, place)
			if field.Shown == "" {
				item.Private = append(item.Private, place.Name)
			}
			d.noteIfMissing(item, decl, place, "a file that {file:} names is missing")
		}
	}
}

// noteIfMissing tells content that is only not installed here from content that is simply not there.
func (d *discovery) noteIfMissing(item *asset.Item, decl asset.Declaration, place tree.Place, warning string) {
	switch {
	case !d.Is(place, tree.Missing):
	case !d.Tracked(place):
		item.Missing = append(item.Missing, place.Name)
	case warning != "":
		d.warn(decl.Config.Name, decl.Line, "%s %s: %s", item.Kind, item.ID, warning)
	}
}

// A config file configures the agent or its terminal interface.
const forAgent, forTerminal = false, true
