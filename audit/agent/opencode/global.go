package opencode

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Dirs are OpenCode's own folders. It follows the XDG convention on every system.
type Dirs struct {
	Config, Cache, State string
}

// UserDirs finds them for a user.
func UserDirs(home string, env func(string) string) Dirs {
	xdg := func(name string, fallback ...string) string {
		return filepath.Join(cmp.Or(env("XDG_"+name+"_HOME"), filepath.Join(home, filepath.Join(fallback...))), "opencode")
	}
	return Dirs{Config: xdg("CONFIG", ".config"), Cache: xdg("CACHE", ".cache"), State: xdg("STATE", ".local", "state")}
}

func systemDir(env func(string) string) string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/opencode"
	case "windows":
		return filepath.Join(cmp.Or(env("ProgramData"), `C:\ProgramData`), "opencode")
	default:
		return "/etc/opencode"
	}
}

// aboveID opens the id of the item by which the user's lock remembers a folder around a project.
const aboveID = "folder "

// FoldersAbove returns the folders that an earlier Discover recorded, so that the
// user's lock keeps covering them from whichever project it is checked.
func FoldersAbove(t *tree.Tree, lock *lockfile.Lock) (folders []tree.Place) {
	for _, a := range lock.All() {
		if name, ok := strings.CutPrefix(a.ID, aboveID); ok && a.Kind == lockfile.Config {
			folders = append(folders, t.Named(name))
		}
	}
	return folders
}

// IsBookkeeping reports whether an item only records where others were found.
func IsBookkeeping(item *asset.Item) bool {
	return item.Kind == lockfile.Config && (strings.HasPrefix(item.ID, aboveID) || len(item.Sources) == 1 && item.Sources[0].Link)
}

func (d *discovery) global(above []tree.Place) {
	if d.Home != "" {
		config, home := d.Outside(UserDirs(d.Home, d.Env).Config), d.Outside(d.Home)
		d.configFile(config.Child("config.json"), forAgent)
		// V1 merges this TOML file of its early releases into the config.
		if legacy := config.Child("config"); d.enter(legacy, tree.File, "file") {
			d.found(lockfile.Config, legacy.Name, legacy).Private = []string{legacy.Name}
		}
		d.globalDir(config)
		d.configDir(home.Child(".opencode"))
		d.externalSkills(home)
		d.plainFile(lockfile.Instruction, home.Child(".claude").Child("CLAUDE.md"))
	}
	d.configDir(d.Outside(systemDir(d.Env)))
	if runtime.GOOS == "darwin" {
		d.managedPreferences()
	}
	for _, dir := range above {
		before := len(d.seen)
		d.folder(dir)
		if d.Personal && len(d.seen) > before {
			d.item(lockfile.Config, aboveID+dir.Name).AddSource(asset.Source{Place: dir})
		}
	}
	d.variables()
}

// managedPreferences locks, as bytes, the config that device management gives a Mac or one of its users.
func (d *discovery) managedPreferences() {
	for _, user := range []string{"", d.Env("USER")} {
		file := d.Outside(filepath.Join("/Library/Managed Preferences", user, "ai.opencode.managed.plist"))
		if d.enter(file, tree.File, "file") {
			d.found(lockfile.Config, file.Name, file).Private = []string{file.Name}
		}
	}
}

func (d *discovery) globalDir(dir tree.Place) {
	d.configDir(dir)
	d.configFile(dir.Child("cli.json"), forTerminal)
	d.plainFile(lockfile.Instruction, dir.Child("AGENTS.md"))
}

// variables reads the configs that the environment names or holds.
func (d *discovery) variables() {
	named := func(variable string, read func(tree.Place)) {
		if value := d.Env(variable); value != "" {
			path, err := filepath.Abs(value)
			d.Fail(err)
			read(tree.Place{Name: "{env:" + variable + "}", Path: path})
		}
	}
	named("OPENCODE_CONFIG_DIR", d.globalDir)
	named("OPENCODE_TEST_MANAGED_CONFIG_DIR", d.configDir)
	named("OPENCODE_CONFIG", func(file tree.Place) { d.configFile(file, forAgent) })
	named("OPENCODE_TUI_CONFIG", func(file tree.Place) { d.configFile(file, forTerminal) })
	held := func(variable string, terminal bool, before, after string) {
		if value := d.Env(variable); value != "" {
			place := tree.Place{Name: "{env:" + variable + "}", Path: filepath.Join(d.Root, variable)}
			d.parseConfig(place, terminal, []byte(before+value+after))
		}
	}
	held("OPENCODE_CONFIG_CONTENT", forAgent, "", "")
	held("OPENCODE_CLI_CONFIG_CONTENT", forTerminal, "", "")
	held("OPENCODE_PERMISSION", forAgent, `{"permission":`, "}")
}
