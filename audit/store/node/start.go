package node

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"integrity/audit/store"
	"integrity/audit/store/ecosystem"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Start implements ecosystem.Ecosystem. It does what npx does, less the shell and the project's own node_modules.
func (Ecosystem) Start(request ecosystem.Request, pin lockfile.Pin, dir string) (ecosystem.Process, error) {
	if err := store.CheckRoots(pin.Tree, Packages(request.Specs)...); err != nil {
		return ecosystem.Process{}, err
	}
	file, err := programFile(request.Command, pin, dir)
	if err != nil {
		return ecosystem.Process{}, err
	}
	links := filepath.Join(dir, "node_modules", ".bin")
	process := ecosystem.Process{Args: []string{request.Program}}
	if file != "" {
		process.Args = withInterpreter(request.Command, file)
	}
	if own := filepath.Join(links, process.Args[0]); filepath.Base(own) == process.Args[0] && tree.Exists(own) {
		process.Args[0] = own
	}
	process.Args = append(process.Args, request.Args...)
	process.Env = []string{"PATH=" + links + string(os.PathListSeparator) + os.Getenv("PATH")}
	return confine(process, dir)
}

// Code implements ecosystem.Ecosystem.
func (Ecosystem) Code(request ecosystem.Request, pin lockfile.Pin, dir string) []string {
	if file, _ := programFile(request.Command, pin, dir); file != "" { // Start says what is wrong
		return []string{tree.Resolved(file)}
	}
	return nil
}

// programFile returns the file that the command starts, or "" if it names a program that none of its packages has.
func programFile(command launcher.Command, pin lockfile.Pin, dir string) (string, error) {
	for _, pkg := range Packages(command.Specs) {
		folder := filepath.Join(dir, "node_modules", pkg.Name)
		bins, err := binsOf(pkg.Name, folder, pin.Tree["node_modules/"+pkg.Name])
		if err != nil {
			return "", err
		}
		name := command.Program
		if name == "" {
			if name = path.Base(pkg.Name); len(slices.Compact(slices.Sorted(maps.Values(bins)))) == 1 {
				name = slices.Min(slices.Collect(maps.Keys(bins)))
			} else if bins[name] == "" {
				return "", fmt.Errorf("%s has no program, or several and none of its own name; name one, as in npx -p %[1]s PROGRAM", pkg.Name)
			}
		}
		if bins[name] == "" {
			continue
		}
		// Some programs go by the name that they were started under, which is that of npm's link.
		file, link := filepath.Join(folder, bins[name]), filepath.Join(dir, "node_modules", ".bin", name)
		if tree.Resolved(link) == tree.Resolved(file) {
			return link, nil
		}
		return file, nil
	}
	return "", nil
}

// binsOf maps the name of each program of a package to its file. The package's own manifest outranks the lock's word.
func binsOf(name, folder string, locked lockfile.Package) (map[string]string, error) {
	text, err := os.ReadFile(filepath.Join(folder, "package.json"))
	if err != nil {
		return nil, fmt.Errorf("cannot read the manifest of %s: %w", name, tree.Cause(err))
	}
	manifest := gjson.ParseBytes(bytes.TrimPrefix(text, []byte("\ufeff")))
	// npm takes a tarball from its cache by the checksum alone, whatever package that is.
	if !strings.EqualFold(manifest.Get("name").Str, name) {
		return nil, fmt.Errorf("%w: it holds another package under the name %s", store.ErrDiffers, name)
	}
	listed := manifest.Get("bin")
	if !listed.Exists() && manifest.Get("directories.bin").Exists() {
		listed = gjson.GetBytes(locked.Entry, "bin")
	}
	bins := map[string]string{}
	listed.ForEach(func(key, file gjson.Result) bool {
		if listed.Type == gjson.String {
			key.Str = name
		}
		if file.Str != "" {
			bins[path.Base(key.Str)] = path.Join("/", strings.ReplaceAll(file.Str, `\`, "/"))
		}
		return true
	})
	return bins, nil
}

// withInterpreter returns the words that start a file. Node is started directly, which also works where #! means nothing.
func withInterpreter(command launcher.Command, file string) []string {
	words, err := interpreterOf(file)
	isNode := len(words) > 0 && launcher.ProgramName(words[0]) == "node" ||
		len(words) == 0 && err == nil && slices.Contains([]string{".js", ".cjs", ".mjs"}, filepath.Ext(tree.Resolved(file)))
	switch {
	case isNode && (command.Bun || command.Launcher == "bunx" && !onPath("node")):
		return []string{"bun", file}
	case isNode:
		return slices.Concat([]string{"node"}, words[min(1, len(words)):], []string{file})
	case len(words) > 0 && (runtime.GOOS == "windows" || launcher.ProgramName(words[0]) == "bun"):
		return slices.Concat([]string{path.Base(words[0])}, words[1:], []string{file})
	default:
		return []string{file}
	}
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// interpreterOf returns the words of a file's #! line, less env. There are none if env is given more to do than to find a program.
func interpreterOf(file string) ([]string, error) {
	opened, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer opened.Close() //nolint:errcheck // nothing was written
	const longest = 256
	line, _ := bufio.NewReader(io.LimitReader(opened, longest)).ReadString('\n')
	line, isScript := strings.CutPrefix(line, "#!")
	if !isScript {
		return nil, nil
	}
	words := strings.Fields(line)
	for len(words) > 0 && (path.Base(words[0]) == "env" || words[0] == "-S") {
		words = words[1:]
	}
	if len(words) == 0 || strings.Contains(words[0], "=") || strings.HasPrefix(words[0], "-") {
		return nil, errors.ErrUnsupported
	}
	return words, nil
}
