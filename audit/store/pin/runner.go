// Package pin resolves what a launcher or a package plugin would fetch, keeps it in the store, and starts servers from there.
package pin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"integrity/audit/store"
	"integrity/audit/store/ecosystem"
	"integrity/audit/store/image"
	"integrity/audit/store/launcher"
	"integrity/audit/store/node"
	"integrity/audit/store/python"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// ecosystemOf returns nil for a kind of package that cannot be pinned.
func ecosystemOf(kind launcher.Ecosystem) ecosystem.Ecosystem {
	switch kind {
	case launcher.NPM:
		return node.Ecosystem{}
	case launcher.Python:
		return python.Ecosystem{}
	case launcher.Image:
		return image.Ecosystem{}
	}
	return nil
}

func kindOf(pin lockfile.Pin) launcher.Ecosystem {
	switch {
	case pin.Image != "":
		return launcher.Image
	case len(pin.Wheels) > 0:
		return launcher.Python
	default:
		return launcher.NPM
	}
}

// Possible reports whether a command can be pinned.
func Possible(command launcher.Command) bool {
	return command.Unpinnable == "" && ecosystemOf(command.Ecosystem) != nil
}

// Fits reports whether a pin, which comes from a lock, is of the kind that a command fetches.
func Fits(command launcher.Command, pin lockfile.Pin) bool {
	return Possible(command) && (pin.Image != "" || pin.Size() > 0) && kindOf(pin) == command.Ecosystem
}

// Shown is a pin's key as a person would write the specs.
func Shown(key string) string {
	_, specs, _ := strings.Cut(key, ":")
	return specs
}

// Describe names a pin's main package and its version, or its image.
func Describe(key string, pin lockfile.Pin) string {
	if e := ecosystemOf(kindOf(pin)); e != nil {
		return cmp.Or(e.Describe(key, pin), Shown(key))
	}
	return Shown(key)
}

// Code lists the files at which a command starts to run, in the store's folder for its pin.
func Code(command launcher.Command, pin lockfile.Pin, dir string) []string {
	return ecosystemOf(command.Ecosystem).Code(ecosystem.Request{Command: command}, pin, dir)
}

// AtOnce is how many trees are fetched at a time.
const AtOnce = 4

// Runner fetches into one store, and starts from it.
type Runner struct {
	Store store.Store
	// Env is added to the environment of package managers.
	Env []string
	// MinimumAge is how old the versions must be that a floating spec resolves to.
	MinimumAge time.Duration
	// Step, if set, is told of each slow step as it starts. It may be called concurrently.
	Step func(what string)

	npmConfig *store.ConfigMemo
}

// RunnerFor returns the runner of a machine.
func RunnerFor(machine tree.Layout) Runner {
	return Runner{Store: store.Of(machine), npmConfig: new(store.ConfigMemo)}
}

func (r Runner) npm() store.NPM { return store.NPM{Env: r.Env, Memo: r.npmConfig} }

func (r Runner) step(format string, args ...any) {
	if r.Step != nil {
		r.Step(fmt.Sprintf(format, args...))
	}
}

func (r Runner) before() time.Time {
	if r.MinimumAge <= 0 {
		return time.Time{}
	}
	return time.Now().Add(-r.MinimumAge)
}

func (r Runner) request(command launcher.Command) ecosystem.Request {
	return ecosystem.Request{Command: command, Env: r.Env, NPMConfig: r.npmConfig, Before: r.before()}
}

// Resolve pins what a command would fetch today, and returns its folder in the store. An image has none.
func (r Runner) Resolve(ctx context.Context, command launcher.Command) (lockfile.Pin, string, error) {
	r.step("fetching %s", Shown(command.Key()))
	return r.Store.Add(ctx, func(dir string) (lockfile.Pin, error) {
		return ecosystemOf(command.Ecosystem).Resolve(ctx, r.request(command), dir)
	})
}

// Read verifies all that the store holds for a pin. It returns the entry as it was fetched or, if that is missing or
// the built one was edited, the built one.
func Read(s store.Store, command launcher.Command, pin lockfile.Pin, remember store.Remember) (*store.Entry, error) {
	if pin.Image != "" {
		return &store.Entry{}, nil // the engine holds an image to its digest
	}
	entry, err := s.Read(store.Want{Pin: pin}, remember)
	if err != nil || len(pin.AllowedScripts()) == 0 {
		return entry, err
	}
	built, err := s.Read(store.Want{Pin: pin, Built: true}, remember)
	if entry == nil || built != nil && !built.Intact() {
		return built, err
	}
	return entry, err
}

// Fetch returns the store's verified folder for a pin. What is missing or edited is fetched by checksum. Nothing runs.
func (r Runner) Fetch(ctx context.Context, command launcher.Command, pin lockfile.Pin) (string, error) {
	if pin.Image != "" {
		return "", nil
	}
	return r.Store.Ensure(ctx, store.Want{Pin: pin}, func(dir string, edited bool) error {
		r.fetching(Describe(command.Key(), pin), edited)
		return ecosystemOf(command.Ecosystem).Fetch(ctx, r.request(command), pin, dir)
	})
}

func (r Runner) fetching(what string, edited bool) {
	if edited {
		r.step("the store's copy of %s differs from the lock; fetching it again", what)
	} else {
		r.step("fetching %s", what)
	}
}

// Install is Fetch, and also drops a built tree that was edited. The next start builds it again.
func (r Runner) Install(ctx context.Context, command launcher.Command, pin lockfile.Pin) error {
	if _, err := r.Fetch(ctx, command, pin); err != nil || len(pin.AllowedScripts()) == 0 {
		return err
	}
	return r.Store.DropEdited(store.Want{Pin: pin, Built: true})
}

// Prepare says how to start a command from its pin, once every byte is verified. It runs the install scripts that the pin allows.
func (r Runner) Prepare(ctx context.Context, command launcher.Command, pin lockfile.Pin) (ecosystem.Process, error) {
	process, err := r.prepare(ctx, command, pin)
	if errors.Is(err, ecosystem.ErrStale) && r.Store.Drop(store.Want{Pin: pin}) == nil {
		return r.prepare(ctx, command, pin)
	}
	return process, err
}

func (r Runner) prepare(ctx context.Context, command launcher.Command, pin lockfile.Pin) (ecosystem.Process, error) {
	dir, err := r.build(ctx, command, pin)
	if err != nil {
		return ecosystem.Process{}, err
	}
	return ecosystemOf(command.Ecosystem).Start(r.request(command), pin, dir)
}

// build is Fetch for the tree as it is after its allowed install scripts.
func (r Runner) build(ctx context.Context, command launcher.Command, pin lockfile.Pin) (string, error) {
	allowed := slices.Sorted(maps.Keys(pin.AllowedScripts()))
	if len(allowed) == 0 {
		return r.Fetch(ctx, command, pin)
	}
	return r.Store.Ensure(ctx, store.Want{Pin: pin, Built: true}, func(dir string, _ bool) error {
		fetched, err := r.Fetch(ctx, command, pin)
		if err != nil {
			return err
		}
		r.step("running the install scripts that the lock allows for %s", Describe(command.Key(), pin))
		if err := os.CopyFS(dir, os.DirFS(fetched)); err != nil {
			return err
		}
		if err := r.npm().RunScripts(ctx, dir, allowed); err != nil {
			return fmt.Errorf("an install script failed, perhaps for want of a compiler; npm's log has its output: %w", err)
		}
		return nil
	})
}

// ScriptsNotice says which install scripts of a pin do not run, and how to allow them. It is "" if there are none.
func ScriptsNotice(pin lockfile.Pin) string {
	names := pin.SkippedScripts()
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("the install scripts of %s do not run; if the server needs them, run `integrity lock --allow-scripts %s`",
		strings.Join(names, ", "), strings.Join(names, ","))
}

// Resolver resolves each set of specs once, so that the servers which share them get one pin. It is safe for concurrent use.
type Resolver struct {
	Runner Runner
	done   sync.Map
}

// Resolve is that of Runner.
func (r *Resolver) Resolve(ctx context.Context, command launcher.Command) (lockfile.Pin, string, error) {
	type outcome struct {
		pin lockfile.Pin
		dir string
		err error
	}
	once, _ := r.done.LoadOrStore(command.Key(), sync.OnceValue(func() (o outcome) {
		o.pin, o.dir, o.err = r.Runner.Resolve(ctx, command)
		return o
	}))
	o := once.(func() outcome)()
	return o.pin, o.dir, o.err
}
