package audit

import (
	"bytes"
	"fmt"
	"path/filepath"

	"integrity/audit/agent/opencode"
	"integrity/audit/jsonc"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// SettingsID is the id of the config asset that holds the project's settings, and the file that most of them come from.
const SettingsID = ".opencode/" + settings.FileName

// SettingsKey is the key of that asset.
var SettingsKey = lockfile.Key{Kind: lockfile.Config, ID: SettingsID}

// layers are the settings by where they come from.
type layers struct {
	user, env settings.Layer
	// written is the project's settings as the files have them today, and sources are those files.
	written settings.Layer
	sources []tree.Place
	// locked is the project's settings as the lock has them, or as written if there is no lock.
	locked   settings.Layer
	warnings []Warning
	// listing are the configs, the user's too, that list our plugin.
	listing []tree.Place
}

// AdapterConfigs returns the configs that list our plugin, and so can change its options or remove it.
func (p *Project) AdapterConfigs() []tree.Place { return p.layers.listing }

func readSettings(t *tree.Tree, file tree.Place) (settings.Layer, error) {
	text, whole := t.Read(file, jsonc.MaxSize)
	if !whole {
		return settings.Layer{}, fmt.Errorf("%s is larger than the limit of %d MiB for a config", file.Name, jsonc.MaxSize>>20)
	}
	return settings.Parse(file.Name, text)
}

// readLayer reads a settings file, and over it the options that the configs in some folders give to our plugin.
func (l *layers) readLayer(t *tree.Tree, file tree.Place, configDirs ...tree.Place) (layer settings.Layer, sources []tree.Place, err error) {
	if layer, err = readSettings(t, file); err != nil {
		return layer, nil, err
	}
	if t.Is(file, tree.File) {
		sources = append(sources, file)
	}
	for _, options := range opencode.AdapterOptions(t, configDirs...) {
		if l.listing = append(l.listing, options.Source); options.Value == nil {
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

func (l *layers) read(t *tree.Tree) (err error) {
	if l.env, err = settings.FromEnv(t.Env); err != nil {
		return err
	}
	if t.Home != "" {
		disk := tree.New(tree.Layout{Root: t.Root, Home: t.Home, Env: t.Env}, tree.NewDisk(nil))
		dir := disk.Outside(opencode.UserDirs(t.Home, t.Env).Config)
		if l.user, _, err = l.readLayer(disk, dir.Child(settings.FileName), dir); err != nil {
			return err
		}
		t.Fail(disk.Err())
	}
	if t.Personal {
		return nil
	}
	root := t.Project()
	if l.written, l.sources, err = l.readLayer(t, t.Join(root, SettingsID), root, root.Child(".opencode")); err != nil {
		return err
	}
	if l.written.Trace != "" {
		l.written.Trace = ""
		l.warnings = append(l.warnings, Warning{Path: l.sources[0].Name, Message: `"trace" counts only in your own settings, not in a project's`})
	}
	if name := l.written.Lockfile; name != "" && (!filepath.IsLocal(name) || !root.Contains(t.Real(t.Parent(t.Locate(root, name, name))))) {
		return fmt.Errorf(`%s: a project's "lockfile" must lie inside the project; pass --lockfile for one elsewhere`, l.sources[0].Name)
	}
	return nil
}

func (l *layers) readLocked(lock *lockfile.Lock) (err error) {
	if lock == nil {
		l.locked = l.written
	} else if a := lock.Find(SettingsKey); a != nil {
		if l.locked, err = settings.Parse("its settings", a.Settings); err != nil {
			return fmt.Errorf("%w: %w", lockfile.ErrCorrupt, err)
		}
	}
	return nil
}

// own returns today's settings of whoever the lock belongs to.
func (l *layers) own(t *tree.Tree) settings.Layer {
	if t.Personal {
		return l.user
	}
	return l.written
}

// stored is the project's settings as the lock holds them, or nil if it has none.
func (l *layers) stored() []byte {
	text, _ := lockfile.MarshalJSON(l.written) // strings and booleans always marshal
	if string(bytes.TrimSpace(text)) == "{}" {
		return nil
	}
	return text
}

// SettingsEdited reports whether the project's settings differ from the locked ones, which are those in effect.
func (p *Project) SettingsEdited() bool {
	written, _ := lockfile.MarshalJSON(p.layers.written) // strings and booleans always marshal
	locked, _ := lockfile.MarshalJSON(p.layers.locked)
	return !p.Tree.Personal && !bytes.Equal(written, locked)
}
