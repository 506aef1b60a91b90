// Package npm makes integrity's npm packages: one for each platform's binary, and one that
// depends on them all, which is both the command for npx and the OpenCode plugin.
package npm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"

	"integrity/audit/agent/opencode"
)

// Binary is a build of integrity.
type Binary struct{ GOOS, GOARCH, Path string }

// Release is what to pack. Module is the top of the checkout.
type Release struct {
	Module, Version string
	Binaries        []Binary
}

// Package is a tarball and the package.json in it.
type Package struct {
	Tarball  string
	Manifest map[string]any
}

// nodeNames holds Node's words for a system or a processor, where they are not Go's.
var nodeNames = map[string]string{"windows": "win32", "amd64": "x64"}

// Pack writes the tarballs into dir with the machine's npm, and returns them in the order to publish them in.
func (r Release) Pack(dir string) ([]Package, error) {
	if len(r.Binaries) == 0 {
		return nil, errors.New("the release has no binary")
	}
	var packages []Package
	platforms := map[string]string{}
	for _, binary := range r.Binaries {
		system, cpu := cmp.Or(nodeNames[binary.GOOS], binary.GOOS), cmp.Or(nodeNames[binary.GOARCH], binary.GOARCH)
		name, program := opencode.AdapterPackage+"-"+system+"-"+cpu, "bin/integrity"
		if binary.GOOS == "windows" {
			program += ".exe"
		}
		packed, err := r.pack(dir, name, map[string]string{program: binary.Path}, map[string]any{
			"description": fmt.Sprintf("The %s %s binary of %s", system, cpu, opencode.AdapterPackage),
			"os":          []string{system}, "cpu": []string{cpu},
			// Yarn cannot run a program from inside a zip file.
			"preferUnplugged": true,
		})
		if err != nil {
			return nil, err
		}
		packages, platforms[name] = append(packages, packed), r.Version
	}
	files := map[string]string{
		"plugin.js":        filepath.Join(r.Module, "runtime-adapter", "plugin.js"),
		"tui.js":           filepath.Join(r.Module, "runtime-adapter", "tui.js"),
		"bin/integrity.js": filepath.Join(r.Module, "packaging", "npm", "launcher.js"),
		"README.md":        filepath.Join(r.Module, "packaging", "npm", "README.md"),
	}
	packed, err := r.pack(dir, opencode.AdapterPackage, files, map[string]any{
		"description": "Lock the plugins, MCP servers and skills that OpenCode loads, and catch every change",
		"keywords":    []string{"opencode", "opencode-plugin", "lockfile", "mcp", "supply-chain"},
		"type":        "module",
		"engines":     map[string]string{"node": ">=20"},
		"bin":         map[string]string{"integrity": "bin/integrity.js"},
		// V1 passes over a package that exports only ".".
		"exports":              map[string]string{".": "./plugin.js", "./server": "./plugin.js", "./tui": "./tui.js"},
		"optionalDependencies": platforms,
	})
	if err != nil {
		return nil, err
	}
	return append(packages, packed), nil
}

// pack packs one package. Files maps a path in it to the file to put there.
func (r Release) pack(dir, name string, files map[string]string, fields map[string]any) (Package, error) {
	packed := Package{filepath.Join(dir, name+"-"+r.Version+".tgz"), map[string]any{"name": name, "version": r.Version, "license": "MIT"}}
	maps.Copy(packed.Manifest, fields)
	staging, err := os.MkdirTemp("", "integrity-npm-")
	if err != nil {
		return packed, err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	manifest, err := json.MarshalIndent(packed.Manifest, "", "  ")
	err = errors.Join(err,
		os.MkdirAll(dir, 0o755),
		os.Mkdir(filepath.Join(staging, "bin"), 0o755),
		os.WriteFile(filepath.Join(staging, "package.json"), append(manifest, '\n'), 0o644),
		copyFile(filepath.Join(staging, "LICENSE"), filepath.Join(r.Module, "LICENSE")))
	for inside, source := range files {
		err = errors.Join(err, copyFile(filepath.Join(staging, inside), source))
	}
	if err != nil {
		return packed, err
	}
	pack := exec.Command("npm", "pack", "--offline", "--ignore-scripts", "--pack-destination", dir, staging)
	if out, err := pack.CombinedOutput(); err != nil {
		return packed, fmt.Errorf("pack %s: %w\n%s", name, err, out)
	}
	return packed, nil
}

// copyFile makes what goes into bin executable, since no install script is there to do it.
func copyFile(to, from string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if filepath.Base(filepath.Dir(to)) == "bin" {
		return os.WriteFile(to, data, 0o755)
	}
	return os.WriteFile(to, data, 0o644)
}
