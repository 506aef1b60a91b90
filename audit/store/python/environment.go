package python

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"integrity/audit/store/ecosystem"
	"integrity/lockfile"
)

// environment is the folder of a virtual environment.
type environment string

func (e environment) bin() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(string(e), "Scripts")
	}
	return filepath.Join(string(e), "bin")
}

// program is the path of one of its programs, or "".
func (e environment) program(name string) string {
	if name != filepath.Base(name) {
		return ""
	}
	found, _ := exec.LookPath(filepath.Join(e.bin(), name))
	return found
}

func (e environment) sitePackages() string {
	found := "Lib/site-packages"
	if versioned, _ := fs.Glob(os.DirFS(string(e)), "lib/*/site-packages"); runtime.GOOS != "windows" && len(versioned) > 0 {
		found = versioned[0]
	}
	return filepath.Join(string(e), filepath.FromSlash(found))
}

// Fetch makes dir a virtual environment with the pinned releases, and no others.
func (Ecosystem) Fetch(ctx context.Context, request ecosystem.Request, pin lockfile.Pin, dir string) error {
	pins, err := writeRequirements(pin.Wheels)
	if err := cmp.Or(err, checkFits(request, pin)); err != nil {
		return err
	}
	u, err := newUV(request.Env)
	if err != nil {
		return err
	}
	defer u.close()
	if _, err := u.run(ctx, nil, []string{"UV_PYTHON=" + pin.Python},
		"venv", "--relocatable", "--no-project", dir); err != nil {
		return err
	}
	// uv's patch for building packages is of no use here, and would be scanned as the server's code.
	for _, name := range []string{"_virtualenv.pth", "_virtualenv.py"} {
		_ = os.Remove(filepath.Join(environment(dir).sitePackages(), name))
	}
	// uv installs from its own cache without checking it. It must not start this Python again, which would run a wheel's .pth file.
	if _, err := u.run(ctx, map[string]string{"pins.txt": pins}, []string{"UV_PYTHON=" + dir}, "pip", "sync", "pins.txt",
		"--require-hashes", "--only-binary=:all:", "--no-cache", "--link-mode=copy", "--no-compile-bytecode"); err != nil {
		return err
	}
	return environment(dir).compileBytecode(ctx, u.env)
}

// Start runs a program of the environment as the launcher would.
func (Ecosystem) Start(request ecosystem.Request, pin lockfile.Pin, dir string) (ecosystem.Process, error) {
	if err := checkFits(request, pin); err != nil {
		return ecosystem.Process{}, err
	}
	e := environment(dir)
	if !e.hasItsPython() {
		return ecosystem.Process{}, ecosystem.ErrStale
	}
	env := append(bytecodeEnv(), "PYTHONHOME=", "PATH="+e.bin()+string(os.PathListSeparator)+os.Getenv("PATH"))
	program := e.program(request.Program)
	if request.Launcher == "uv run" {
		program, env = cmp.Or(program, request.Program), append(env, "VIRTUAL_ENV="+dir)
	} else if program == "" {
		offered := e.programsOf(request.Specs[0])
		if request.Launcher != "pipx run" || len(offered) != 1 {
			return ecosystem.Process{}, fmt.Errorf("%s has no program of the name in the command; it has %q", normalName(request.Specs[0]), offered)
		}
		program = e.program(offered[0])
	}
	return ecosystem.Process{Args: append([]string{program}, request.Args...), Env: env}, nil
}

// hasItsPython is false once the interpreter is removed, or replaced by another minor version.
func (e environment) hasItsPython() bool {
	interpreter, err := filepath.EvalSymlinks(e.program("python"))
	name, wanted := filepath.Base(interpreter), filepath.Base(filepath.Dir(e.sitePackages()))
	return e.program("python") != "" && err == nil && (!strings.HasPrefix(name, "python3.") || runtime.GOOS == "windows" || name == wanted)
}

// filesOf lists what was installed for a spec's package, by paths from site-packages.
func (e environment) filesOf(spec string) (files []string) {
	site := os.DirFS(e.sitePackages())
	records, _ := fs.Glob(site, "*.dist-info/RECORD")
	for _, record := range records {
		if name, _, _ := strings.Cut(record, "-"); normalName(name) == normalName(spec) {
			text, _ := fs.ReadFile(site, record)
			for line := range strings.Lines(string(text)) {
				file, _, _ := strings.Cut(line, ",")
				files = append(files, file)
			}
		}
	}
	return files
}

func (e environment) programsOf(spec string) (names []string) {
	for _, file := range e.filesOf(spec) {
		if filepath.Dir(filepath.Join(e.sitePackages(), file)) == e.bin() {
			names = append(names, path.Base(file))
		}
	}
	return names
}

// Code is every module, since Python imports by computed names too, and the .pth files, which run at each start.
func (Ecosystem) Code(_ ecosystem.Request, _ lockfile.Pin, dir string) (files []string) {
	site := environment(dir).sitePackages()
	_ = filepath.WalkDir(site, func(file string, _ fs.DirEntry, _ error) error { // the store has just read every one
		if ext := filepath.Ext(file); (ext == ".py" || ext == ".pth") && file != filepath.Join(site, hookModule+ext) {
			files = append(files, file)
		}
		return nil
	})
	return files
}
