package compare

import (
	"fmt"
	"slices"

	"integrity/audit/snapshot"
	"integrity/audit/store/pin"
	"integrity/lockfile"
)

// pinDrift lists how an asset's pins differ from the locked ones, and the store's bytes from the pins.
func pinDrift(old *lockfile.Asset, a *snapshot.Asset, changes []lockfile.PinChange) (drift []Drift) {
	add := func(detail string, paths []lockfile.PathChange, hint string) {
		d := New(a, lockfile.Changed, detail)
		if len(paths) > 0 {
			d = pathDrift(a, detail, paths)
		}
		d.Field, d.Cached, d.Hint = "pins", true, hint
		if !slices.ContainsFunc(drift, func(other Drift) bool { return other.Message == d.Message }) {
			drift = append(drift, d)
		}
	}
	// A new spec is a new key, and reads better as one step than as a pin lost and another gained.
	if old != nil && len(old.Pins) == 1 && len(a.Pins) == 1 && len(changes) == 2 {
		from, to := changes[0].Key, changes[1].Key
		if changes[0].Change == lockfile.Added {
			from, to = to, from
		}
		if was, is := pin.Describe(from, old.Pins[from]), pin.Describe(to, a.Pins[to]); was != is {
			add(was+" → "+is, nil, "")
			changes = nil
		}
	}
	for _, change := range changes {
		was, is := pin.Describe(change.Key, old.Pins[change.Key]), pin.Describe(change.Key, a.Pins[change.Key])
		hint := ""
		if len(a.Launches) > 0 {
			hint = "`integrity install` goes back to what is locked"
		}
		switch {
		case change.Change == lockfile.Added:
			add("pins "+is, nil, "")
		case change.Change == lockfile.Removed:
			add("no longer pins "+was, nil, "")
		case was != is:
			add(fmt.Sprintf("%s → %s", was, is), change.Parts, hint)
		default:
			add("other packages under "+is, change.Parts, hint)
		}
	}
	ofPins := len(drift)
	for _, launch := range a.Launches {
		if key := launch.Key(); launch.Entry != nil && !launch.Entry.Intact() {
			add("other bytes of "+pin.Describe(key, a.Pins[key])+" in the store", launch.Entry.Differing,
				"`integrity install` puts the locked bytes back")
		}
	}
	for i := ofPins; i < len(drift); i++ {
		drift[i].InStore = true
	}
	return drift
}

// UnverifiedPins lists the downloads that have no pin, and the pins whose bytes the store lacks.
func UnverifiedPins(assets ...*snapshot.Asset) (list []Unverified) {
	for _, a := range assets {
		for _, launch := range a.Unpinned() {
			list = append(list, unfetched(a, pin.Shown(launch.Key())+" is not pinned"))
		}
		for _, launch := range a.Launches {
			if p, pinned := a.Pins[launch.Key()]; pinned && launch.Entry == nil {
				list = append(list, Because(a, Absent, "%s is not in the store", pin.Describe(launch.Key(), p)))
			}
		}
	}
	return slices.Compact(list)
}

// unfetched is a package with no digest, and why `lock` could not fetch it, if it has just tried.
func unfetched(a *snapshot.Asset, message string) Unverified {
	if a.Unfetched != nil {
		message += ": " + a.Unfetched.Error()
	}
	u := Because(a, NoDigest, "%s", message)
	u.Fetchable = true
	return u
}
