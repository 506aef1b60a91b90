package node

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"integrity/audit/store"
	"integrity/audit/store/ecosystem"
	"integrity/audit/store/launcher"
	"integrity/audit/tree"
)

//go:embed confine.cjs
var confineScript []byte

// confine keeps the packages in a folder from loading modules that lie elsewhere. A runtime looks for one that they lack, such as an
// optional dependency, in each node_modules above them, and then in global folders. The script costs time, so it is loaded only if need be.
func confine(process ecosystem.Process, dir string) (ecosystem.Process, error) {
	program, above := launcher.ProgramName(process.Args[0]), modulesAbove(tree.Resolved(dir))
	switch {
	case program == "bun" && above != "":
		return process, fmt.Errorf("bun would load packages from %s, which no lock holds; remove that folder, or set XDG_CACHE_HOME", above)
	case program == "bun":
		process.Args, process.Env = slices.Insert(process.Args, 1, "--no-install"), append(process.Env, "NODE_PATH=")
		return process, nil
	case program == "node":
		process.Args = slices.Insert(process.Args, 1, "--no-global-search-paths")
	}
	if above == "" && (program == "node" || os.Getenv("NODE_PATH") == "") {
		return process, nil
	}
	// The script finds the folder by lying beside it. A variable also reaches the Node processes that the server starts.
	script := dir + ".cjs"
	options := "--require " + strconv.Quote(filepath.ToSlash(script)) + " " + os.Getenv("NODE_OPTIONS")
	process.Env = append(process.Env, "NODE_OPTIONS="+strings.TrimSpace(options))
	return process, store.WriteFile(script, confineScript, 0o644)
}

// modulesAbove returns the nearest node_modules around a folder, or "".
func modulesAbove(dir string) string {
	for dir != filepath.Dir(dir) {
		if dir = filepath.Dir(dir); tree.Exists(dir, "node_modules") {
			return filepath.Join(dir, "node_modules")
		}
	}
	return ""
}
