package approval

import (
	"fmt"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/snapshot"
	"integrity/audit/store"
	"integrity/audit/store/launcher"
	"integrity/audit/store/pin"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Shims returns the folder, for the front of OpenCode's PATH, through which its servers start from their pins; "" if none is pinned.
// The agent's shell inherits it, so it passes on all that is not pinned. notices name the servers that it cannot serve.
func (l *Launch) Shims() (dir string, notices []string, err error) {
	plan := pin.Plan{Pins: lockfile.Pins{}, Unpinned: pin.Pass}
	var programs []string
	for _, outer := range l.Results {
		plan.Store = store.Of(outer.Project.Tree.Layout)
		for _, r := range outer.WithNested() {
			// Of two pins for the same specs, that of the lock around the folder goes before one of a folder beside it.
			pins := lockfile.Pins{}
			for _, a := range r.Assets {
				if len(a.Launches) > 0 {
					pins.AddFrom([]*lockfile.Asset{a.Asset})
				}
				for _, launch := range a.Launches {
					programs = append(programs, launcher.ProgramName(launch.Words[0]))
				}
				if why := beyondShims(a); why != "" {
					notices = append(notices, fmt.Sprintf("%s %s: %s", a.Kind, a.ID, why))
				}
			}
			for key, p := range pins {
				if _, taken := plan.Pins[key]; !taken || tree.Within(l.Dir, r.Project.Tree.Root) {
					plan.Pins[key] = p
				}
			}
		}
	}
	if len(plan.Pins) > 0 {
		dir, err = plan.Shims(programs)
	}
	return dir, notices, err
}

// beyondShims says why a server would fetch its packages unchecked, or "".
func beyondShims(a *snapshot.Asset) string {
	if len(a.Unpinned()) > 0 {
		return "it is not pinned, so it runs whatever its launcher fetches; run `integrity lock`"
	}
	for _, launch := range a.Launches {
		ownPath := slices.ContainsFunc(a.Item.Commands, func(c asset.Command) bool {
			setsPath := c.Environment.Get("PATH") != nil && !strings.HasPrefix(c.Environment.Get("PATH").Str(), "{env:PATH}")
			return setsPath || pin.ResetsPath(c.Words)
		})
		if !launch.ViaRun && (ownPath || strings.ContainsAny(launch.Words[0], `/\`)) {
			return "its launcher is not found through OpenCode's PATH, so only the adapter starts it from its pin; " +
				"without that, put `integrity run --` before its command"
		}
	}
	return ""
}
