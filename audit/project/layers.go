package project

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Layers are the settings by where they come from.
type Layers struct {
	User, env settings.Layer
	// Locked is the project's settings as the lock has them, or as written if there is no lock.
	Locked settings.Layer
	// written is the project's settings as the files have them today, and sources are those files.
	written  settings.Layer
	sources  []tree.Place
	Warnings []asset.Warning
	// AdapterConfigs are the configs, the user's too, that list our plugin, and so can change its options or remove it.
	AdapterConfigs []tree.Place
}

func readSettings(t *tree.Tree, file tree.Place) (settings.Layer, error) {
	if err := t.CheckRegular(file); err != nil {
		return settings.Layer{}, err
	}
	text, whole := t.Read(file, jsonc.MaxSize)
	if !whole {
		return settings.Layer{}, fmt.Errorf("%s is larger than the limit of %d MiB for a config", file.Name, jsonc.MaxSize>>20)
	}
	return settings.Parse(file.Name, text)
}

// readLayer reads a settings file, and over it the options that the configs in some folders give to our plugin.
func (l *Layers) readLayer(t *tree.Tree, file tree.Place, dirs ...tree.Place) (layer settings.Layer, sources []tree.Place, err error) {
	if layer, err = readSettings(t, file); err != nil {
		return layer, nil, err
	}
	if t.Is(file, tree.File) {
		sources = append(sources, file)
	}
	for _, options := range opencode.AdapterOptions(t, dirs...) {
		if l.AdapterConfigs = append(l.AdapterConfigs, options.Source); options.Value == nil {
			continue
		}
		given, err := settings.FromValue(options.Source.Name, options.Doc, options.Value)
		if err != nil {
			return layer, nil, err
		}
		layer, sources = given.Over(layer), append(sources, options.Source)
	}
	return layer, sources, nil
}

var errLockOutside = errors.New(`a project's "lockfile" must lie inside the project; pass --lockfile for one elsewhere`)

func (l *Layers) read(t *tree.Tree) (err error) {
	if l.env, err = settings.FromEnv(t.Env); err != nil {
		return err
	}
	if t.Home != "" {
		disk := tree.New(tree.Layout{Root: t.Root, Home: t.Home, Env: t.Env}, tree.NewDisk(nil))
		dir := disk.Outside(opencode.UserDirs(t.Home, t.Env).Config)
		if l.User, _, err = l.readLayer(disk, dir.Child(settings.FileName), dir); err != nil {
			return err
		}
		t.Fail(disk.Err())
	}
	if t.Personal {
		return nil
	}
	root := t.Project()
	if l.written, l.sources, err = l.readLayer(t, t.Join(root, settings.ProjectFile), root, root.Child(".opencode")); err != nil {
		return err
	}
	if l.written.Trace != "" {
		l.written.Trace = ""
		l.Warnings = append(l.Warnings, asset.Warning{Path: l.sources[0].Name,
			Message: `"trace" counts only in your own settings, not in a project's`})
	}
	name := l.written.Lockfile
	if name != "" && (!filepath.IsLocal(name) || !root.Contains(t.Real(t.Parent(t.Locate(root, name, name))))) {
		return tree.ErrorIn(l.sources[0].Name, errLockOutside)
	}
	return nil
}

// SettingsIn returns the project's settings as a lock holds them.
func SettingsIn(lock *lockfile.Lock) (layer settings.Layer, err error) {
	if a := lock.Find(settings.Key); a != nil {
		if layer, err = settings.Parse("its settings", a.Settings); err != nil {
			return layer, fmt.Errorf("%w: %v", lockfile.ErrCorrupt, err)
		}
	}
	return masked(layer), nil
}

// WrittenSettings returns today's settings of whoever the lock belongs to.
func (p *Project) WrittenSettings() settings.Layer {
	if p.Tree.Personal {
		return p.Layers.User
	}
	return p.Layers.written
}

// stored is the project's settings as the lock holds them, or nil if it has none.
func (l *Layers) stored() []byte {
	text, _ := lockfile.MarshalJSON(masked(l.written)) // strings and booleans always marshal
	if string(bytes.TrimSpace(text)) == "{}" {
		return nil
	}
	return text
}

// SettingsEdited reports whether the project's settings differ from the locked ones, which are those in effect.
func (p *Project) SettingsEdited() bool {
	written, _ := lockfile.MarshalJSON(masked(p.Layers.written)) // strings and booleans always marshal
	locked, _ := lockfile.MarshalJSON(masked(p.Layers.Locked))
	return !p.Tree.Personal && !bytes.Equal(written, locked)
}

// SettingsAbsent reports whether the locked settings come from a file that git does not track and this machine lacks.
func (p *Project) SettingsAbsent() bool {
	locked := p.Locked.Find(settings.Key)
	return locked != nil && len(p.Layers.sources) == 0 && locked.WhollyAbsent(p.Tree.Absent(locked, p.Tree.Present))
}

// withSettings returns the items, and among them one for the project's settings if it has any.
func (l *Layers) withSettings(items []*asset.Item) []*asset.Item {
	item := asset.Item{Key: settings.Key, Names: []string{"settings"}, Settings: l.stored()}
	if item.Settings == nil {
		return items
	}
	at, exists := slices.BinarySearchFunc(items, item.Key, func(item *asset.Item, key lockfile.Key) int { return item.Compare(key) })
	if exists {
		items[at].Settings = item.Settings
		return items
	}
	for _, source := range l.sources {
		item.Sources = append(item.Sources, asset.Source{Place: source})
	}
	return slices.Insert(items, at, &item)
}
