package main

import (
	"os"
	"path/filepath"

	"integrity/bench/workload"
)

// packageUpgrade has a real plugin's new major version in its lock, the old one at the tag "before", and both in the store.
var packageUpgrade = &fixture{Name: "package-upgrade", Write: func(p project) error {
	lock := func(spec string) func() error {
		return func() error {
			if err := writeJSON(filepath.Join(p.Dir, "opencode.json"), map[string]any{"plugin": []string{spec}}); err != nil {
				return err
			}
			cmd := p.Command("integrity", "lock", "--accept-findings")
			// npm needs the user's own config, and the store is the fixture's.
			cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+filepath.Join(p.Home, ".cache"),
				"XDG_STATE_HOME="+filepath.Join(p.Home, ".local", "state"))
			_, err := timed(cmd, 0)
			return err
		}
	}
	return inOrder(
		lock("oh-my-opencode@3.17.15"),
		func() error { return workload.Commit(p.Dir) },
		func() error { return workload.Git(p.Dir, "tag", "before") },
		lock("oh-my-opencode@4.19.4"))
}}

func init() {
	trees := exiting(1, packageUpgrade, "sh", "-c", `git diff --no-index "$HOME"/.cache/integrity/store/entries/*/files/node_modules`)
	trees.Label = "`git diff --no-index`"
	add(comparison{"diff-base/package-upgrade", command(packageUpgrade, "integrity", "diff", "--base", "before"), trees, goal{Ratio: 2}})
}
