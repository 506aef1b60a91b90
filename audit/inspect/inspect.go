// Package inspect runs the scanner over assets, and returns their findings and capabilities.
package inspect

import (
	"fmt"
	"slices"

	"integrity/audit/asset"
	"integrity/audit/parallel"
	"integrity/audit/reach/imports"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan"
)

// Report is what was found in one asset.
type Report struct {
	Findings Findings
	// Uses shows each capability that was seen here. Capabilities adds those that the lock has of absent content.
	Uses         []asset.Use
	Capabilities []string
}

// Reports has one for each asset that was inspected.
type Reports map[*snapshot.Asset]Report

// Findings lists those of some assets, most severe first.
func (reports Reports) Findings(assets snapshot.Assets) (all Findings) {
	for _, a := range assets {
		all = append(all, reports[a].Findings...)
	}
	return all.BySeverity()
}

// Uses returns those of an asset, if it was inspected.
func (reports Reports) Uses(a *snapshot.Asset) []asset.Use { return reports[a].Uses }

// Inspector reads the assets of one tree. Errors are kept by the tree.
type Inspector struct {
	Tree     *tree.Tree
	Resolver *imports.Resolver
	// Supplied is that of the inventory.
	Supplied func(name string, at tree.Place) bool
	// IsAdapter recognises integrity's own plugin.
	IsAdapter func(file tree.Place) bool
	// Approving is set when the findings are for a new lock.
	Approving bool
}

// inspection collects the report of one asset.
type inspection struct {
	Inspector
	Report
	a          *snapshot.Asset
	roles      roles
	toolOwners func() map[string]map[string]bool
	used       map[string]bool // the capabilities in Uses
}

// Assets inspects the wanted ones among a project's assets.
func (inspector Inspector) Assets(all snapshot.Assets, wanted func(*snapshot.Asset) bool) Reports {
	chosen := slices.DeleteFunc(slices.Clone(all), func(a *snapshot.Asset) bool { return a.Item == nil || !wanted(a) })
	found, owners := make([]Report, len(chosen)), toolOwners(all)
	parallel.Each(chosen, func(i int, a *snapshot.Asset) {
		in := inspection{Inspector: inspector, a: a, roles: rolesOf(a.Item), toolOwners: owners, used: map[string]bool{}}
		in.structure()
		in.declarations()
		in.files()
		in.code()
		in.captured()
		in.judgeUnattended()
		in.markAccepted()
		in.judgeAdded()
		found[i] = in.Report
	})
	reports := make(Reports, len(chosen))
	for i, a := range chosen {
		reports[a] = found[i]
	}
	return reports
}

// markAccepted also drops the findings that repeat another.
func (in *inspection) markAccepted() {
	accepted, seen, all := acceptedBy(in.a.Asset), map[lockfile.Accepted]bool{}, in.Findings
	in.Findings = nil
	for _, f := range all {
		if key := f.Identity(); !seen[key] {
			seen[key] = true
			f.Reason, f.Accepted = accepted[key]
			in.Findings = append(in.Findings, f)
		}
	}
}

func newFinding(key lockfile.Key, path string, hit scan.Hit) Finding {
	rule, _ := scan.Lookup(hit.Rule)
	return Finding{
		Rule: hit.Rule, Severity: hit.Severity, Kind: key.Kind, ID: key.ID, Message: rule.Title,
		Path: path, Line: hit.Line, Column: hit.Column, Excerpt: hit.Excerpt, Fingerprint: hit.Fingerprint,
		ifAdded: hit.IfAdded,
	}
}

func (in *inspection) add(path string, hits ...scan.Hit) {
	private := len(hits) > 0 && in.isPrivate(path)
	for _, hit := range hits {
		if private {
			hit.Excerpt = ""
		}
		in.Findings = append(in.Findings, newFinding(in.a.Key, path, hit))
	}
}

// addUnseen adds a finding whose evidence is not shown.
func (in *inspection) addUnseen(rule, path string, line int, evidence string) {
	hit := scan.NewHit(rule, "")
	hit.Line, hit.Fingerprint = line, hash.Bytes([]byte(evidence)).Short()
	in.add(path, hit)
}

// addCached adds the hits in a file of OpenCode's cache. They stand at the declaration, which is in the project.
func (in *inspection) addCached(name string, hits []scan.Hit) {
	path, line := in.a.Where()
	for _, hit := range hits {
		f := newFinding(in.a.Key, path, hit)
		f.Message += fmt.Sprintf(" (%s:%d)", name, hit.Line)
		f.Line, f.Column, f.Fingerprint = line, 0, hash.Bytes([]byte(name+"\x00"+hit.Fingerprint)).Short()
		in.Findings = append(in.Findings, f)
	}
}

// structure finds what turned up while files were gathered.
func (in *inspection) structure() {
	a := in.a
	links := a.Content.Links
	if len(a.Copies) > 0 {
		links = slices.Concat(links, a.Copies[0].Content.Links)
	}
	for _, link := range links {
		if _, followed := a.Files.Find(link.Name); link.Escapes && !followed {
			in.addUnseen(scan.LinkEscapes, link.Name, 1, link.Target)
		}
	}
	for _, problem := range a.Reach.Problems {
		rule := scan.Unparsable
		if problem.TooLarge {
			rule = scan.TooLarge
		}
		// Nothing is known of such a file, so accepting it holds for these bytes alone.
		digest, _ := a.Files.Find(problem.File.Name)
		in.addUnseen(rule, problem.File.Name, problem.Line, digest.String())
	}
}

// declarations scans what configs say of the asset.
func (in *inspection) declarations() {
	for _, risk := range risksOf(in.Tree, in.a.Item, in.a.Reach) {
		hit := scan.NewHit(risk.Rule, "")
		hit.Line, hit.Excerpt, hit.Fingerprint = max(1, risk.Line), risk.Subject, hash.Bytes([]byte(risk.Subject+risk.Version)).Short()
		in.Findings = append(in.Findings, newFinding(in.a.Key, risk.Path, hit))
	}
	for _, text := range textsOf(in.a.Item) {
		var hits []scan.Hit
		if text.IsCommand {
			hits = scan.NewFile("command.sh", []byte(text.Value)).Scan()
		} else {
			hits = scan.Prose(text.Value)
			in.addPromptUses(text.Path, text.Line, text.Value)
		}
		for _, hit := range hits {
			hit.Line, hit.Column = text.Line, 0
			if text.IsCommand {
				hit.Excerpt = ""
			}
			in.add(text.Path, hit)
		}
	}
}
