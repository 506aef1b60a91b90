package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/parallel"
	"integrity/audit/project"
	"integrity/audit/reach"
	"integrity/audit/reach/imports"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Scanned is what Scan found, with paths that start as the given ones do.
type Scanned struct {
	// Assets are in the order of the paths.
	Assets  []*snapshot.Asset
	Reports inspect.Reports
	// Tools counts the tools of each asset that is a saved tool list.
	Tools    map[*snapshot.Asset]int
	Findings inspect.Findings
	Warnings []asset.Warning
}

// Scan inspects skills, plugins and saved tools/list replies that belong to no project.
func Scan(paths []string, where project.Options, options Options) (*Scanned, error) {
	all := &Scanned{Reports: inspect.Reports{}, Tools: map[*snapshot.Asset]int{}}
	each, folders, errs := make([]Scanned, len(paths)), make([]string, len(paths)), make([]error, len(paths))
	parallel.Each(paths, func(i int, given string) { each[i], folders[i], errs[i] = scanPath(given, where, options) })
	for i, one := range each {
		folder := folders[i]
		if errs[i] != nil {
			return nil, fmt.Errorf("cannot scan %s: %w", paths[i], tree.Cause(errs[i]))
		}
		for _, a := range one.Assets {
			all.Reports[a] = inspect.Report{Uses: asset.AllFrom(folder, one.Reports.Uses(a))}
			a.Item, a.Sources = nil, []string{path.Join(folder, a.Item.Sources[0].Name)}
		}
		maps.Copy(all.Tools, one.Tools)
		all.Assets = append(all.Assets, one.Assets...)
		all.Findings = append(all.Findings, asset.AllFrom(folder, one.Findings)...)
		all.Warnings = append(all.Warnings, asset.AllFrom(folder, one.Warnings)...)
	}
	filter, excluded := options.Narrow, map[lockfile.Key]bool{}
	all.Assets = slices.DeleteFunc(all.Assets, func(a *snapshot.Asset) bool {
		// Two folders may give one id, and an ignored path picks only one of them.
		excluded[a.Key] = filter.Excludes(&lockfile.Asset{Key: a.Key, Names: a.Names})
		return filter.Excludes(a.Asset)
	})
	all.Findings = slices.DeleteFunc(all.Findings, func(f inspect.Finding) bool {
		key := lockfile.Key{Kind: f.Kind, ID: f.ID}
		server, _, _ := strings.Cut(f.ID, ":")
		return excluded[key] || f.Kind == lockfile.MCPTool && excluded[lockfile.Key{Kind: lockfile.MCP, ID: server}] ||
			filter.Ignore.Asset(key, nil) || filter.Ignore.Path(f.Path)
	}).BySeverity()
	return all, nil
}

// scanPath also returns the folder that the names start from.
func scanPath(given string, where project.Options, options Options) (s Scanned, folder string, err error) {
	full := given
	if !filepath.IsAbs(given) {
		full = filepath.Join(where.Directory, given)
	}
	info, err := os.Stat(full)
	if err != nil {
		return s, "", err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return s, "", errors.New("it is not a regular file; save it to one first")
	}
	folder, file := given, ""
	if !info.IsDir() {
		folder, file, full = filepath.Dir(given), filepath.Base(given), filepath.Dir(full)
	}
	layout := project.Machine(where)
	if layout.Root, err = project.RealDirectory(full); err != nil {
		return s, "", err
	}
	t := tree.New(layout, tree.NewDisk(nil))
	if file != "" && !imports.IsCode(file) && !strings.EqualFold(path.Ext(file), ".md") {
		s, err = scanToolList(t, t.Project().Child(file))
	} else {
		absolute, _ := filepath.Abs(full) // it was just resolved
		ps := newPass(&project.Project{Tree: t, Options: where}, settings.Layer{}, Options{Hashing: options.Hashing})
		s, err = scanItems(ps, opencode.Candidates(t, ps.resolver, filepath.Base(absolute), file))
	}
	return s, filepath.ToSlash(folder), cmp.Or(t.Err(), err)
}

func scanItems(ps pass, items []*asset.Item) (s Scanned, err error) {
	t := ps.project.Tree
	ps.KeepBytecode = true
	for _, item := range items {
		ps.Skip, ps.Apart = append(ps.Skip, item.Content[0].Path), true
	}
	assets := snapshot.Take(t, ps.resolver, snapshot.Selection{Items: items}, reach.All(t, ps.resolver, items, nil), ps.Options)
	if content := assets[0].Content; len(assets) == 1 && len(content.Files)+len(content.Links) == 0 {
		return s, errors.New("the folder is empty")
	}
	for i, a := range assets {
		s.Warnings = append(s.Warnings, assets[i:i+1].OddFiles()...)
		for _, missing := range a.Reach.Missing {
			s.Warnings = append(s.Warnings, asset.Warning{Path: a.Item.Sources[0].Name, Message: missing + " is not there, so it was not scanned"})
		}
	}
	s.Reports, _ = ps.inspect(&asset.Inventory{}, compare.Comparison{Assets: assets}, func(*snapshot.Asset) bool { return true })
	s.Assets, s.Findings = assets, s.Reports.Findings(assets)
	return s, nil
}

func scanToolList(t *tree.Tree, file tree.Place) (Scanned, error) {
	key := lockfile.Key{Kind: lockfile.MCP, ID: strings.TrimSuffix(file.Name, path.Ext(file.Name))}
	item := &asset.Item{Key: key, Sources: []asset.Source{{Place: file}}}
	a := &snapshot.Asset{Asset: snapshot.Describe(item), Item: item}
	findings, tools, err := inspect.ToolList(t, key.ID, file)
	return Scanned{Assets: []*snapshot.Asset{a}, Tools: map[*snapshot.Asset]int{a: tools}, Findings: findings}, err
}
