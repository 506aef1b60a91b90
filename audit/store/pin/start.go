package pin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"integrity/audit/store"
	"integrity/audit/store/launcher"
)

// ErrNotLocked is wrapped by the error for a launcher whose specs are not pinned.
var ErrNotLocked = errors.New("is not pinned in the lock")

// Process is what `integrity run` becomes.
type Process struct {
	// Path is the program's file, and Args start with its name.
	Path string
	Args []string
	// Env is added to the environment, in order.
	Env []string
	// Notices are for stderr.
	Notices []string
	// Unverified says that a launcher starts as it was declared.
	Unverified bool
}

// Start says what to run for a command: the pinned packages if it is a launcher's, and otherwise the command itself, set up to
// reach them. fromShim says that a shim was called, which is also done for `npm install` or `docker ps`.
// It takes the shims off this process's own PATH, so that the package managers that it starts are the real ones.
func (p Plan) Start(ctx context.Context, argv []string, fromShim bool, step func(what string)) (process Process, err error) {
	inherited := os.Getenv("PATH")
	if err := os.Setenv("PATH", withoutShims(inherited)); err != nil {
		return process, err
	}
	command, isLauncher := launcher.Parse(argv)
	switch {
	case isLauncher:
		process, err = p.launch(ctx, command, fromShim, step)
	case fromShim:
		process = Process{Args: argv, Env: []string{"PATH=" + inherited}}
	case len(p.Pins) == 0 && p.Unpinned == Refuse:
		err = fmt.Errorf("what %s starts %w; put the command into OpenCode's config, and run `integrity lock`",
			launcher.ProgramName(argv[0]), ErrNotLocked)
	default:
		process, err = p.intercept(Process{Args: argv})
	}
	if err != nil {
		return process, err
	}
	if process.Path, err = lookPath(process.Args[0]); err != nil {
		return process, fmt.Errorf("cannot start %s: %w; install it", launcher.ProgramName(process.Args[0]), errors.Unwrap(err))
	}
	return process, nil
}

func (p Plan) launch(ctx context.Context, command launcher.Command, fromShim bool, step func(string)) (Process, error) {
	declared := Process{Args: command.Words}
	pin, pinned := p.Pins[command.Key()]
	if !pinned || !Fits(command, pin) {
		why := fmt.Errorf("%s %w; put the command into OpenCode's config, and run `integrity lock`", Shown(command.Key()), ErrNotLocked)
		if command.Unpinnable != "" {
			why = fmt.Errorf("what %s fetches %w, and cannot be: %s", command.Launcher, ErrNotLocked, command.Unpinnable)
		}
		switch {
		case p.Unpinned == Pass || fromShim && runsInstalled(command):
		case p.Unpinned == Announce:
			declared.Notices = []string{"starting as declared: " + why.Error()}
			declared.Unverified = true
		default:
			return declared, why
		}
		return p.reaching(declared, command)
	}
	started, err := Runner{Store: p.Store, Step: step}.Prepare(ctx, command, pin)
	if err != nil {
		if !p.Fallback || ctx.Err() != nil {
			return declared, fmt.Errorf("%s was not started: %w", Describe(command.Key(), pin), err)
		}
		declared.Notices = []string{fmt.Sprintf("starting %s as declared, unverified: %v", Shown(command.Key()), err)}
		declared.Unverified = true
		return p.reaching(declared, command)
	}
	process := Process{Args: started.Args, Env: started.Env}
	if notice := ScriptsNotice(pin); notice != "" {
		process.Notices = []string{notice}
	}
	return p.reaching(process, command)
}

// reaching intercepts the launchers among a launcher's own arguments, as a proxy takes them.
func (p Plan) reaching(process Process, command launcher.Command) (Process, error) {
	if command.Ecosystem == launcher.Image || launchersAmong(append([]string{command.Program, command.Script}, command.Args...)) == nil {
		return process, nil
	}
	return p.intercept(process)
}

// runsInstalled reports whether a launcher would run a program of the project's own node_modules, which the lock holds as files.
func runsInstalled(command launcher.Command) bool {
	name, _ := store.SplitSpec(command.Specs[0])
	dir, _ := os.Getwd()
	for ; name != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if manifest, err := os.ReadFile(filepath.Join(dir, "node_modules", name, "package.json")); err == nil {
			return len(command.Specs) == 1 && command.TakesInstalled(command.Specs[0], gjson.GetBytes(manifest, "version").Str)
		}
	}
	return false
}
