// Package node pins and starts what npx and the like fetch.
package node

import (
	"context"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/store"
	"integrity/audit/store/ecosystem"
	"integrity/lockfile"
)

// Ecosystem is npm's. Whichever launcher a command names, npm fetches for it.
type Ecosystem struct{}

// Packages are those that a launcher's specs ask for.
func Packages(specs []string) (pkgs []*asset.Package) {
	for _, spec := range specs {
		name, _ := store.SplitSpec(spec)
		pkgs = append(pkgs, &asset.Package{Spec: spec, Name: name})
	}
	return pkgs
}

func npmFor(request ecosystem.Request) store.NPM {
	return store.NPM{Env: request.Env, Memo: request.NPMConfig}
}

// Resolve implements ecosystem.Ecosystem.
func (Ecosystem) Resolve(ctx context.Context, request ecosystem.Request, dir string) (lockfile.Pin, error) {
	tree, err := npmFor(request).Resolve(ctx, dir, request.Before, Packages(request.Specs)...)
	if err != nil {
		return lockfile.Pin{}, err
	}
	return lockfile.Pin{Tree: tree}, nil
}

// Fetch implements ecosystem.Ecosystem.
func (Ecosystem) Fetch(ctx context.Context, request ecosystem.Request, pin lockfile.Pin, dir string) error {
	return npmFor(request).Fetch(ctx, dir, pin.Tree, Packages(request.Specs)...)
}

// Roots names the packages of a tree that the specs in its key ask for.
func Roots(key string, pin lockfile.Pin) (names []string) {
	for word := range strings.FieldsSeq(strings.TrimPrefix(key, "npm:")) {
		if name, _ := store.SplitSpec(word); pin.Tree["node_modules/"+name].Entry != nil {
			names = append(names, name)
		}
	}
	return names
}

// Describe implements ecosystem.Ecosystem.
func (Ecosystem) Describe(key string, pin lockfile.Pin) string {
	names := Roots(key, pin)
	for i, name := range names {
		names[i] += " " + pin.Tree["node_modules/"+name].Version()
	}
	return strings.Join(names, ", ")
}
