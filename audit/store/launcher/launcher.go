// Package launcher reads the command line of a program that downloads code and runs it, such as npx, uvx or docker run.
// It does no I/O.
package launcher

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/store"
	"integrity/scan/shell"
)

// Ecosystem is the kind of thing that a launcher fetches.
type Ecosystem string

// The ecosystems.
const (
	NPM    Ecosystem = "npm"
	Python Ecosystem = "python"
	Image  Ecosystem = "image"
)

// Command is a launcher's command line, taken apart. Any of its words may hold a secret: show only Key and Unpinnable.
type Command struct {
	// Launcher is its usual name, as in "npx", "pnpm dlx" or "docker run".
	Launcher  string
	Ecosystem Ecosystem
	// Words are the command line from the launcher's program on.
	Words []string
	// ViaRun says that `integrity run --` stood before them.
	ViaRun bool

	// Specs are what is fetched, the main package first: npm specs, Python requirements, or one image.
	Specs []string
	// Program is the command to start. It is "" for an image, and where npm's rule picks one of the bins of Specs[0].
	Program string
	// Args are that program's arguments.
	Args []string
	// Script is shell text that is run in place of a program, as with npx -c.
	Script string

	// Python is the version of the interpreter, if the command asks for one.
	Python string
	// Bun says that Bun runs the program, whatever its first line says.
	Bun bool
	// UsesProject says that uv also installs what a pyproject.toml around the working folder depends on.
	UsesProject bool
	// ImageAt is the position of the image in Words.
	ImageAt int

	// Unpinnable says why starting pinned packages would not be the same as this command, as in "it has the option --registry".
	// The other fields are then a best guess.
	Unpinnable string
}

// Parse reports false for a command that is no launcher, or that names nothing to fetch.
func Parse(argv []string) (Command, bool) {
	var c Command
	if at := slices.Index(argv, "--"); at > 0 && ProgramName(argv[0]) == "integrity" && slices.Contains(argv[1:at], "run") {
		argv, c.ViaRun = argv[at+1:], true
	}
	if len(argv) == 0 {
		return Command{}, false
	}
	c.Words = argv
	switch name := ProgramName(argv[0]); name {
	case "npx", "npm", "bunx", "bun", "pnpx", "pnx", "pnpm", "yarn":
		c.readNPM(name, shell.Literals(argv[1:]))
	case "uvx", "uv", "pipx":
		c.readPython(name, shell.Literals(argv[1:]))
	case "docker", "podman":
		c.readImage(name, shell.Literals(argv[1:]))
	}
	if len(c.Specs) == 0 {
		return Command{}, false
	}
	if slices.ContainsFunc(c.Specs, jsonc.HasReference) {
		c.Unpinnable = Computed
	}
	return c, true
}

// Programs are the names of the programs of which Parse knows.
func Programs() []string {
	return strings.Fields("npx npm bunx bun pnpx pnx pnpm yarn uvx uv pipx docker podman")
}

// Computed is the reason for a spec that is not known until the command runs.
const Computed = "what it fetches depends on a variable"

// ProgramName is the same on every system, as a lock must be. So it reads a name as Windows would.
func ProgramName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	if slices.Contains(WindowsExtensions, path.Ext(name)) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// WindowsExtensions are those that Windows tries on a program's name.
var WindowsExtensions = []string{".com", ".exe", ".bat", ".cmd"}

// Key names what is fetched, as in "npm:@scope/server@latest" or "python@3.13:server==1.2 dep<2". It holds no secret, and
// is the same for commands that differ only in their launcher, their program and its arguments. A command that cannot be pinned
// goes by its launcher alone, since what looks like its spec may be the value of an unknown option.
func (c Command) Key() string {
	if c.Unpinnable != "" {
		return c.Launcher
	}
	shown := make([]string, len(c.Specs))
	for i, spec := range c.Specs {
		shown[i] = store.ShownSpec(spec)
	}
	slices.Sort(shown[min(1, len(shown)):])
	prefix := string(c.Ecosystem)
	if c.Python != "" {
		prefix += "@" + c.Python
	}
	return prefix + ":" + strings.Join(shown, " ")
}

// Floats reports whether one of the specs leaves its version open. Dependencies float under an exact version too.
func (c Command) Floats() bool { return slices.ContainsFunc(c.Specs, c.SpecFloats) }

// SpecFloats is Floats for one of the specs.
func (c Command) SpecFloats(spec string) bool {
	switch c.Ecosystem {
	case Python:
		return requirementFloats(spec)
	case Image:
		return imageFloats(spec)
	}
	return store.Floats(spec)
}

// SetVariable notes that the config sets an environment variable for the command. Some of them act as options do.
func (c *Command) SetVariable(name string) {
	lower := strings.ToLower(name)
	var steers bool
	switch c.Ecosystem {
	case NPM:
		steers = strings.Contains(lower, "config_") && strings.HasSuffix(lower, "registry") || npmVariables.Has(lower)
	case Python:
		steers = pythonVariables.Has(lower)
	}
	if steers {
		c.Refuse("it is started with the variable " + store.ShownSpec(name))
	}
}

// Refuse gives a reason why the command cannot be pinned. The first one stands.
func (c *Command) Refuse(reason string) { c.Unpinnable = cmp.Or(c.Unpinnable, reason) }

// SplitKey takes a Key apart. There is always at least one spec; those of npm are cut at the spaces in their ranges too.
func SplitKey(key string) (Ecosystem, []string) {
	prefix, specs, _ := strings.Cut(key, ":")
	ecosystem, _, _ := strings.Cut(prefix, "@")
	return Ecosystem(ecosystem), strings.Split(specs, " ")
}
