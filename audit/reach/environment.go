package reach

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/ini"
	"integrity/audit/tree"
	"integrity/scan/secret"
	"integrity/scan/shell"
)

func declaredVariables(command asset.Command) shell.Variables {
	return func(name string) []string {
		if value := command.Environment.Get(name); value != nil {
			return []string{value.Str()}
		}
		return nil
	}
}

// setVariable holds until the location is put back.
func (f *follower) setVariable(name, value string) {
	if !f.spend(commandCost + 64*len(f.at.assignments)) {
		return
	}
	outer := f.at.variables
	f.at.assignments = append(slices.Clip(f.at.assignments), name)
	f.at.variables = func(wanted string) []string {
		if wanted == name {
			return []string{value}
		}
		return outer(wanted)
	}
}

// mode is what, beside its folder and its variables, changes the result of following a script.
func (f *follower) mode() string {
	mode := []byte(f.at.packageDir.Path)
	for _, set := range []bool{f.at.ownOnly, f.at.lost, f.inOwnFolder} {
		if mode = append(mode, '-'); set {
			mode = append(mode, '+')
		}
	}
	return string(mode)
}

// environment follows the variables that have any program, or one that it starts, load more code.
func (f *follower) environment(dir tree.Place) {
	type followed struct{ dir, name, value, mode string }
	for _, name := range []string{"NODE_OPTIONS", "BUN_OPTIONS", "NODE_PATH", "BASH_ENV", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES"} {
		for _, value := range f.at.variables(name) {
			switch {
			case value == "" || !f.first(followed{dir.Path, name, value, f.mode()}):
			case strings.HasSuffix(name, "_OPTIONS"):
				f.nodeOptions(dir, value)
			case name == "NODE_PATH":
				f.unknown("the packages that NODE_PATH adds")
			case name == "BASH_ENV":
				f.scriptIn(inShell, dir, value)
			default:
				for _, library := range strings.FieldsFunc(value, func(r rune) bool { return r == ':' || r == ' ' }) {
					if file := f.locate(dir, library); f.inRepository(file) {
						f.runs(byName, dir, file, nil)
					}
				}
			}
		}
	}
}

func (f *follower) nodeOptions(dir tree.Place, options string) {
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "").Replace(options))
	f.preloads(dir, shell.Split(shell.Literals(words), preloadOptions))
}

// steersRunner holds for a variable that changes which code a runner or an installer loads.
func steersRunner(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains([]string{"PATH", "NODE_OPTIONS", "NODE_PATH", "BUN_OPTIONS", "BASH_ENV", "PYTHONPATH", "PYTHONHOME"}, name) ||
		slices.ContainsFunc([]string{"LD_", "DYLD_", "NPM_CONFIG_", "UV_", "PIP_"}, func(start string) bool {
			return strings.HasPrefix(name, start)
		})
}

// envFiles locks the files that options name, and sets their variables until the location is put back.
func (f *follower) envFiles(dir tree.Place, args shell.Arguments, options shell.OptionNames) {
	for _, name := range values(args, options) {
		f.envFile(f.locate(dir, name))
	}
	f.environment(dir)
}

func (f *follower) envFile(file tree.Place) {
	if !f.Is(file, tree.File) || f.at.ownOnly && !f.Tracked(file) {
		return
	}
	f.lock(file)
	asset.AddNew(&f.found.EnvFiles, file)
	for _, setting := range f.settings(file) {
		if steersRunner(setting.Key) {
			f.setVariable(setting.Key, setting.Unquoted())
		}
	}
}

func (f *follower) settings(file tree.Place) []ini.Setting {
	if text := f.readScript(file); f.spend(16 * len(text)) {
		return ini.Settings(text)
	}
	return nil
}

// steerBy locks some settings of a file under one name, without their secrets.
func (f *follower) steerBy(file tree.Place, name string, settings []ini.Setting) {
	var plain []any
	for _, setting := range settings {
		value, _ := secret.Strip(setting.Key, setting.Unquoted())
		plain = append(plain, secret.Mask(setting.Key), value)
	}
	if len(settings) > 0 {
		f.steer(asset.Steer{Source: file, Name: name, Digest: jsonc.Digest(plain), Line: settings[0].Line})
	}
}

// dotenv reads the wrappers that load a file of variables: dotenv, dotenvx and env-cmd.
func (f *follower) dotenv(c invocation) {
	defer f.keep()()
	const files = "-e -f --file --env-file"
	if f.envFiles(c.dir, c.Arguments, files); !c.has(files) {
		f.envFile(c.dir.Child(".env"))
	}
	f.wrapped(c.dir, shell.Wrapped{Words: c.Operands, Assigns: values(c.Arguments, "-v --env")})
}
