package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"integrity/bench/workload"
)

// lab is the programs and projects of one run.
type lab struct {
	// Module is the folder that holds go.mod.
	Module string
	// Scratch is removed when the run ends.
	Scratch string

	cache    string
	ready    map[*fixture]project
	cleanups []func()
}

// fixture says how to make a project. Its files are made once and cached; its lock is made anew by each run.
type fixture struct {
	// Name is its folder in the cache. Delete that folder after changing Write.
	Name  string
	Write func(project) error
	// LockFlags are added to the `integrity lock` whose result is committed.
	LockFlags []string
	// Online lets it fetch real packages, with the machine's own npm config.
	Online bool
	// Then changes the project after that commit, if it is set.
	Then func(project) error
}

// project is a locked git repository with a home folder of its own.
type project struct {
	Dir, Home string
	// Env has that home, and the lab's programs first on the PATH.
	Env []string

	programs, module string
}

func openLab(cache string) (*lab, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return nil, fmt.Errorf("run this inside the checkout: %w", err)
	}
	if cache == "" {
		if cache, err = os.UserCacheDir(); err != nil {
			return nil, err
		}
		cache = filepath.Join(cache, "integrity-bench")
	}
	l := &lab{Module: strings.TrimSpace(string(module)), ready: map[*fixture]project{}}
	if l.cache, err = filepath.Abs(cache); err != nil {
		return nil, err
	}
	if l.Scratch, err = os.MkdirTemp("", "integrity-bench-"); err != nil {
		return nil, err
	}
	l.Cleanup(func() { _ = os.RemoveAll(l.Scratch) })
	build := exec.Command("go", "build", "-o", l.programs()+string(filepath.Separator), "integrity/cmd/integrity",
		"integrity/audit/mcp/mcptest/mcp-fixture")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as a release is built
	if _, err := timed(build, 0); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *lab) programs() string { return filepath.Join(l.Scratch, "bin") }

// Cleanup has something done when the run ends.
func (l *lab) Cleanup(do func()) { l.cleanups = append(l.cleanups, do) }

func (l *lab) close() {
	for _, do := range slices.Backward(l.cleanups) {
		do()
	}
}

// Project returns a fixture's project. Rows share it, so a row that changes one needs a fixture of its own.
func (l *lab) Project(f *fixture) (project, error) {
	if p, ok := l.ready[f]; ok {
		return p, nil
	}
	folder := filepath.Join(l.cache, f.Name)
	p := project{Dir: filepath.Join(folder, "project"), Home: filepath.Join(folder, "home"), programs: l.programs(), module: l.Module}
	p.Env = []string{
		"HOME=" + p.Home, "USERPROFILE=" + p.Home, "PATH=" + l.programs() + string(os.PathListSeparator) + os.Getenv("PATH"),
		"INTEGRITY_OFFLINE=1", // the packages that a workload names are made up
	}
	if f.Online {
		p.Env = append(npmEnvironment(), p.Env[:len(p.Env)-1]...)
	}
	// The tag is made last, so it also says that the files are all there.
	const unlocked = "unlocked"
	_, err := os.Stat(filepath.Join(p.Dir, ".git", "refs", "tags", unlocked))
	if errors.Is(err, fs.ErrNotExist) {
		fmt.Fprintln(os.Stderr, "bench: generating", folder)
		err = inOrder(
			func() error { return os.RemoveAll(folder) },
			func() error { return errors.Join(os.MkdirAll(p.Dir, 0o755), os.MkdirAll(p.Home, 0o755)) },
			func() error { return f.Write(p) },
			func() error { return workload.Commit(p.Dir) },
			func() error { return workload.Git(p.Dir, "tag", unlocked) })
	}
	if err != nil {
		return p, err
	}
	err = inOrder(
		func() error { return workload.Git(p.Dir, "reset", "--quiet", "--hard", unlocked) },
		func() error { return workload.Git(p.Dir, "clean", "--quiet", "--force", "-d") },
		func() error {
			return p.Run(append([]string{"integrity", "lock", "--accept-findings"}, f.LockFlags...)...)
		},
		func() error { return workload.Commit(p.Dir) })
	if err == nil && f.Then != nil {
		err = f.Then(p)
	}
	if err == nil {
		l.ready[f] = p
	}
	return p, err
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// Command is a command in the project. The lab's programs are "integrity" and "mcp-fixture".
func (p project) Command(args ...string) *exec.Cmd {
	program := args[0]
	if built, err := exec.LookPath(filepath.Join(p.programs, program)); err == nil {
		program = built
	}
	cmd := exec.Command(program, args[1:]...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}

// Run runs a command in the project, and fails unless it succeeds.
func (p project) Run(args ...string) error {
	_, err := timed(p.Command(args...), 0)
	return err
}

// inProject is a job that needs a fixture.
func inProject(f *fixture, label string, try func(project) (sample, error)) job {
	return job{label, func(l *lab) (trial, error) {
		p, err := l.Project(f)
		return func() (sample, error) { return try(p) }, err
	}}
}

// command is a job that runs a command in a fixture, where it must succeed.
func command(f *fixture, args ...string) job { return exiting(0, f, args...) }

// exiting is command for another exit code.
func exiting(code int, f *fixture, args ...string) job {
	label := "`" + strings.TrimPrefix(strings.Join(args, " "), "integrity ") + "`"
	return inProject(f, label, func(p project) (sample, error) { return timed(p.Command(args...), code) })
}
