package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/mod/semver"

	"integrity/audit/asset"
	"integrity/lockfile"
)

// heldBack returns an npm that sees nothing that was published after a time. A stricter limit in the user's npm config stands.
func (n NPM) heldBack(ctx context.Context, dir string, before time.Time) (NPM, error) {
	config, err := n.config(ctx, dir)
	date, _, _ := strings.Cut(config["before"], " (")
	if own, err := time.Parse("Mon Jan 02 2006 15:04:05 GMT-0700", date); err == nil && own.Before(before) {
		before = own
	}
	limit := "npm_config_before=" + before.UTC().Format(time.RFC3339)
	// Some versions that know this setting refuse to have both.
	if days, err := strconv.ParseFloat(config["min-release-age"], 64); err == nil && semver.Compare("v"+config["npm-version"], "v11.10") >= 0 {
		limit = fmt.Sprintf("npm_config_min_release_age=%f", max(days, float64(time.Since(before))/float64(day)))
	}
	return NPM{Env: append(slices.Clip(n.Env), limit)}, err
}

// resolveAged keeps to what was published before a time, unless that would refuse a version which was asked for by its number.
func (n NPM) resolveAged(ctx context.Context, dir string, all roots, before time.Time) (lockfile.Packages, map[string]string, error) {
	if before.IsZero() {
		return n.resolve(ctx, dir, all, nil)
	}
	aged, err := n.heldBack(ctx, dir, before)
	if err != nil {
		return nil, nil, err
	}
	found, addresses, err := aged.resolve(ctx, dir, all, nil)
	if !errors.Is(err, errNoVersion) {
		return found, addresses, err
	}
	// Each floating spec must be old enough by itself, and then stays on that version.
	all = slices.Clone(all)
	for i, one := range all {
		if name, _ := Published(one.Package); name != "" && Floats(one.Spec) {
			if len(all) > 1 {
				found, _, err = aged.resolve(ctx, dir, all[i:i+1], nil)
			}
			if errors.Is(err, errNoVersion) {
				return nil, nil, fmt.Errorf(`%w; if it is only too new, write its exact version or lower the setting "minimumAge"`, err)
			} else if err != nil {
				return nil, nil, err
			}
			all[i].Package = &asset.Package{Name: one.name, Spec: one.name + "@" + found["node_modules/"+one.name].Version()}
		}
	}
	if found, addresses, err = n.resolve(ctx, dir, all, nil); err != nil {
		return nil, nil, err
	}
	// What the roots depend on is still held back, unless they need something as young as they are.
	settled := map[string]map[string]any{}
	for _, one := range all {
		path := "node_modules/" + one.name
		settled[path], _ = npmEntry(gjson.ParseBytes(found[path].Entry)) // the recipe refuses a bad one
	}
	if older, olderAddresses, err := aged.resolve(ctx, dir, all, settled); !errors.Is(err, errNoVersion) {
		return older, olderAddresses, err
	}
	return found, addresses, nil
}

// resolve has npm work out a tree without unpacking any of it. It keeps the entries that are settled already.
func (n NPM) resolve(
	ctx context.Context, dir string, all roots, settled map[string]map[string]any,
) (found lockfile.Packages, addresses map[string]string, err error) {
	if slices.ContainsFunc(all, func(one root) bool { return !packageName().MatchString(one.name) }) {
		return nil, nil, errors.New("its name is not that of an npm package; correct the spec")
	}
	if err := writeWrapper(dir, all.dependencies(), settled); err != nil {
		return nil, nil, err
	}
	if _, err := n.run(ctx, dir, "install", "--package-lock-only", "--save", "--prefer-online"); err != nil {
		return nil, nil, err
	}
	t, wrapper := diskAt(dir)
	addresses = map[string]string{}
	for path, entry := range readJSON(t, wrapper.Child(npmLock)).Get("packages").Map() {
		if entry.Get("link").Bool() {
			return nil, nil, fmt.Errorf("%s would be a link to a folder, which cannot be installed again", path)
		}
		addresses[path] = entry.Get("resolved").Str
	}
	return Entries(t, wrapper), addresses, t.Err()
}
