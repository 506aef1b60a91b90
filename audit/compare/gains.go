package compare

import (
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/snapshot"
	"integrity/lockfile"
)

// WithGains says, on the first entry of each asset's drift, which capabilities the lock does not know of, and where they show.
func WithGains(lock *lockfile.Lock, drift []Drift, assets snapshot.Assets, uses func(*snapshot.Asset) []asset.Use) []Drift {
	drift = slices.Clone(drift)
	for i, d := range drift {
		if a := assets.Find(d.Key()); a != nil && d.Gained == nil && (i == 0 || drift[i-1].Key() != d.Key()) {
			capabilities := a.Capabilities
			if lock != nil && lock.Outdated && a.Old != nil && a.Kind.HasInventory() {
				capabilities = inNewFiles(a.Old, uses(a))
			}
			drift[i].noteGains(a.Old, capabilities, uses(a))
		}
	}
	return drift
}

// inNewFiles is all that can be called a gain where the lock is from before inventories: what first shows in a file that it lacks.
func inNewFiles(old *lockfile.Asset, uses []asset.Use) (capabilities []string) {
	for _, use := range uses {
		if _, known := old.Files.Find(use.Path); !known && old.Fields[use.Path] == nil {
			capabilities = append(capabilities, use.Capability)
		}
	}
	return capabilities
}

func (d *Drift) noteGains(old *lockfile.Asset, capabilities []string, uses []asset.Use) {
	var names []string
	for _, name := range capabilities {
		if old == nil || !slices.Contains(old.Capabilities, name) {
			use := asset.Use{Capability: name}
			if i := slices.IndexFunc(uses, func(u asset.Use) bool { return u.Capability == name }); i >= 0 {
				use = uses[i]
			}
			d.Gained, names = append(d.Gained, use), append(names, name)
		}
	}
	if len(names) > 0 && old != nil {
		d.extend("; ", "now uses "+strings.Join(names, ", "))
	}
}
