package audit

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach/imports"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// Vet examines skills, plugins and saved tools/list replies that belong to no project.
// The result has assets, findings and warnings, with paths that start as the given ones do.
func Vet(paths []string, options Options) (*Result, error) {
	all := &Result{}
	for _, given := range paths {
		r, folder, err := vetPath(given, options)
		if err != nil {
			return nil, fmt.Errorf("cannot scan %s: %w", given, tree.Cause(err))
		}
		for _, a := range r.Assets {
			for i := range a.Uses {
				a.Uses[i].Path = path.Join(folder, a.Uses[i].Path)
			}
			a.Item, a.Sources = nil, []string{path.Join(folder, a.Item.Sources[0].Name)}
		}
		all.Assets = append(all.Assets, r.Assets...)
		all.absorb(folder, r)
	}
	all.Nested = nil
	all.narrowVetted(options.Narrow)
	sortFindings(all.Findings)
	return all, nil
}

// narrowVetted leaves out what --include and --ignore exclude.
func (r *Result) narrowVetted(filter settings.Filter) {
	excluded := map[lockfile.Key]bool{}
	r.Assets = slices.DeleteFunc(r.Assets, func(a *Asset) bool {
		// Two folders may give one id, and an ignored path picks only one of them.
		excluded[a.Key] = filter.Excludes(&lockfile.Asset{Key: a.Key, Names: a.Names})
		return filter.Excludes(a.Asset)
	})
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		key := lockfile.Key{Kind: f.Kind, ID: f.ID}
		server, _, _ := strings.Cut(f.ID, ":")
		return excluded[key] || f.Kind == lockfile.MCPTool && excluded[lockfile.Key{Kind: lockfile.MCP, ID: server}] ||
			filter.Ignore.Asset(key, nil) || filter.Ignore.Path(f.Path)
	})
}

// Alarming reports whether there is a medium or a high finding.
func (r *Result) Alarming() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity != scan.Low })
}

// vetPath also returns the folder that the result's names start from.
func vetPath(given string, options Options) (*Result, string, error) {
	full := given
	if !filepath.IsAbs(given) {
		full = filepath.Join(options.Directory, given)
	}
	info, err := os.Stat(full)
	if err != nil {
		return nil, "", err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return nil, "", errors.New("it is not a regular file; save it to one first")
	}
	folder, file := given, ""
	if !info.IsDir() {
		folder, file, full = filepath.Dir(given), filepath.Base(given), filepath.Dir(full)
	}
	layout := machine(options)
	if layout.Root, err = realDirectory(full); err != nil {
		return nil, "", err
	}
	t := tree.New(layout, tree.NewDisk(nil))
	r := &Result{Project: &Project{Tree: t, options: options}, resolver: imports.NewResolver(t), Inventory: &asset.Inventory{}}
	if file != "" && file != "SKILL.md" && !imports.IsCode(file) && !strings.HasSuffix(strings.ToLower(file), ".md") {
		err = r.vetToolList(t.Project().Child(file))
	} else {
		absolute, _ := filepath.Abs(full) // it was just resolved
		err = r.vetFiles(opencode.Candidates(t, r.resolver, filepath.Base(absolute), file))
	}
	return r, filepath.ToSlash(folder), cmp.Or(t.Err(), err)
}

func (r *Result) vetFiles(items []*asset.Item) error {
	ownFolders := map[string]bool{}
	for _, item := range items {
		ownFolders[item.Content[0].Path] = true
	}
	for _, item := range items {
		a := &Asset{Asset: describe(item), Item: item}
		r.gatherLocal(a, func(place tree.Place) bool { return ownFolders[place.Path] && place != item.Content[0] })
		if len(items) == 1 && len(a.Content.Files)+len(a.Content.Links) == 0 {
			return errors.New("the folder is empty")
		}
		r.Assets = append(r.Assets, a)
	}
	r.hashFiles()
	for _, a := range r.Assets {
		r.warnOfOddFiles(a)
		for _, missing := range distinct(a.Closure.Missing) {
			r.Warnings = append(r.Warnings, Warning{Path: a.Item.Sources[0].Name, Message: missing + " is not there, so it was not scanned"})
		}
	}
	r.examine(func(*Asset) bool { return true })
	return nil
}

func (r *Result) vetToolList(file tree.Place) error {
	data, whole := r.Project.Tree.Read(file, scan.MaxSize)
	if !whole {
		return fmt.Errorf("it is larger than the limit of %d MiB for one server's tools", scan.MaxSize>>20)
	}
	text := scan.Text(data)
	tools, err := scan.ToolList(jsonc.Standardize(text))
	if err != nil {
		return err
	}
	item := &asset.Item{Key: lockfile.Key{Kind: lockfile.MCP, ID: strings.TrimSuffix(file.Name, path.Ext(file.Name))}, Sources: []asset.Source{{Place: file}}}
	e := examiner{Result: r, a: &Asset{Asset: describe(item), Item: item}}
	e.a.Offered = len(tools)
	hits, seen := scan.Tools(tools), map[string]bool{}
	for _, tool := range tools {
		name := scan.ToolName(tool)
		if seen[name] {
			hits = append(hits, scan.ToolHit{Hit: scan.NewHit(scan.ToolCollision, name), Tool: name, Field: "name", Offset: tool.Index})
		}
		seen[name] = true
	}
	slices.SortStableFunc(hits, func(a, b scan.ToolHit) int { return a.Offset - b.Offset })
	cursor := scan.NewCursor(text)
	for _, hit := range hits {
		f := e.finding(file.Name, hit.Hit)
		f.Kind, f.ID, f.Message = lockfile.MCPTool, item.ID+":"+hit.Tool, f.Message+" ("+hit.Field+")"
		f.Line, f.Column = cursor.Advance(hit.Offset)
		r.Findings = append(r.Findings, f)
	}
	r.Assets = append(r.Assets, e.a)
	return nil
}
