package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/inspect"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan"
)

// examine looks for findings and capabilities in the assets that are wanted, and lists the findings most severe first.
func (r *Result) examine(wanted func(*Asset) bool) {
	owners := r.toolOwners()
	r.eachAsset(func(_ int, a *Asset) {
		if a.Item != nil && wanted(a) {
			e := examiner{r, a, owners}
			e.run()
		}
	})
	for _, a := range r.Assets {
		r.Findings = append(r.Findings, a.findings...)
	}
	sortFindings(r.Findings)
	for i, d := range r.Drift {
		if a := r.Find(d.Key()); a != nil && d.Gained == nil && (i == 0 || r.Drift[i-1].Key() != d.Key()) {
			r.Drift[i].noteGains(a.Old, a)
		}
	}
}

func sortFindings(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
}

// examiner collects the findings of one asset.
type examiner struct {
	*Result
	a          *Asset
	toolOwners func() map[string]map[string]bool
}

func (e *examiner) run() {
	a := e.a
	a.findings, a.Uses = nil, nil
	e.structure()
	e.declarations()
	e.files()
	e.code()
	e.captured()
	accepted, seen := map[lockfile.Accepted]bool{}, map[lockfile.Accepted]bool{}
	for _, entry := range a.Accepted {
		entry.Severity = "" // a newer scanner may rank it otherwise
		accepted[entry] = true
	}
	all := a.findings
	a.findings = nil
	for _, f := range all {
		if key := (lockfile.Accepted{Fingerprint: f.Fingerprint, Path: f.Path, Rule: f.Rule}); !seen[key] {
			seen[key], f.Accepted = true, accepted[key]
			a.findings = append(a.findings, f)
		}
	}
}

func (e *examiner) finding(path string, hit scan.Hit) Finding {
	rule, _ := scan.Lookup(hit.Rule)
	return Finding{
		Rule: hit.Rule, Severity: hit.Severity, Kind: e.a.Kind, ID: e.a.ID, Message: rule.Title,
		Path: path, Line: hit.Line, Column: hit.Column, Excerpt: hit.Excerpt, Fingerprint: hit.Fingerprint,
	}
}

func (e *examiner) add(path string, hits ...scan.Hit) {
	for _, hit := range hits {
		e.a.findings = append(e.a.findings, e.finding(path, hit))
	}
}

// addUnseen adds a finding whose evidence is not shown.
func (e *examiner) addUnseen(rule, path string, line int, evidence string) {
	hit := scan.NewHit(rule, "")
	hit.Line, hit.Fingerprint = line, hash.Bytes([]byte(evidence)).Short()
	e.add(path, hit)
}

// addCached adds the hits in a file of OpenCode's cache. They stand at the declaration, which is in the project.
func (e *examiner) addCached(name string, hits []scan.Hit) {
	path, line := e.a.Where()
	for _, hit := range hits {
		f := e.finding(path, hit)
		f.Message += fmt.Sprintf(" (%s:%d)", name, hit.Line)
		f.Line, f.Column, f.Fingerprint = line, 0, hash.Bytes([]byte(name+"\x00"+hit.Fingerprint)).Short()
		e.a.findings = append(e.a.findings, f)
	}
}

// structure finds what turned up while files were gathered.
func (e *examiner) structure() {
	a := e.a
	links := a.Content.Links
	if len(a.Copies) > 0 {
		links = slices.Concat(links, a.Copies[0].Content.Links)
	}
	for _, link := range links {
		if _, followed := a.Files.Find(link.Name); link.Escapes && !followed {
			e.addUnseen(scan.LinkEscapes, link.Name, 1, link.Target)
		}
	}
	for _, problem := range a.Closure.Problems {
		rule := scan.Unparsable
		if problem.TooLarge {
			rule = scan.TooLarge
		}
		// Nothing is known of such a file, so accepting it holds for these bytes alone.
		digest, _ := a.Files.Find(problem.File.Name)
		e.addUnseen(rule, problem.File.Name, problem.Line, digest.String())
	}
}

// declarations scans what configs say of the asset.
func (e *examiner) declarations() {
	for _, risk := range inspect.Risks(e.Project.Tree, e.a.Item, e.a.Closure) {
		hit := scan.NewHit(risk.Rule, "")
		hit.Line, hit.Excerpt, hit.Fingerprint = max(1, risk.Line), risk.Subject, hash.Bytes([]byte(risk.Subject+risk.Version)).Short()
		e.add(risk.Path, hit)
	}
	for _, text := range opencode.Texts(e.a.Item) {
		var hits []scan.Hit
		if text.IsCommand {
			hits = scan.File("command.sh", []byte(text.Value))
		} else {
			hits = scan.Prose(text.Value)
		}
		for _, hit := range hits {
			hit.Line, hit.Column = text.Line, 0
			if text.IsCommand {
				hit.Excerpt = ""
			}
			e.add(text.Path, hit)
		}
	}
}

// files scans the files that a model or a person, rather than an import, would open.
func (e *examiner) files() {
	var wanted []tree.ContentFile
	for _, file := range e.a.Content.Files {
		if e.scannerFor(file) != nil {
			wanted = append(wanted, file)
		}
	}
	found := make([][]scan.Hit, len(wanted))
	const batch = 8
	inParallel(len(wanted), batch, func() func(int) { return func(i int) { found[i] = e.scanFile(wanted[i]) } })
	for i, file := range wanted {
		e.add(file.Name, found[i]...)
	}
	if len(e.a.Copies) > 0 {
		for _, file := range e.a.Copies[0].Content.Files {
			if file.Package == e.a.Copies[0].Root && file.Base() == skillDocument {
				e.addCached(file.Name, e.scanFile(file))
			}
		}
	}
}

const skillDocument = "SKILL.md"

func (e *examiner) scanFile(file tree.ContentFile) []scan.Hit {
	data, whole := e.Project.Tree.Read(file.Place, scan.MaxSize)
	if !whole {
		hit := scan.NewHit(scan.TooLarge, "")
		hit.Fingerprint = file.Digest.Short()
		return []scan.Hit{hit}
	}
	// A lock must not approve one content on the findings of another.
	if e.view.approving && !file.Shared && hash.Content(file.Path, data) != file.Digest {
		e.Project.Tree.Fail(fmt.Errorf("%s changed while it was read; run the command again", file.Name))
	}
	return e.scannerFor(file)(file.Name, data)
}

// scannerFor says how a file of the asset is read, or nil if only an import of it matters.
func (e *examiner) scannerFor(file tree.ContentFile) func(name string, data []byte) []scan.Hit {
	item := e.a.Item
	isFile := func(place tree.Place) bool { return place.Name == file.Name }
	switch {
	case file.Base() == skillDocument, slices.ContainsFunc(item.Documents, isFile):
		return scan.Document
	case slices.Contains(item.Private, file.Name):
		return nil
	case item.Kind == lockfile.Skill && file.Package != "":
		return scan.Program
	case item.Kind == lockfile.Skill:
		return scan.File
	case item.Kind == lockfile.Agent, item.Kind == lockfile.Command, item.Kind == lockfile.Instruction:
		return scan.Instructions
	case item.Kind == lockfile.Plugin && file.Package == "" && file.Base() == "package.json" && !strings.Contains(file.Name, "node_modules/"):
		return scan.Program
	default:
		return nil
	}
}

// acceptance is how the lock records an asset's findings.
func acceptance(findings []Finding) (accepted []lockfile.Accepted) {
	for _, f := range findings {
		accepted = append(accepted, lockfile.Accepted{Fingerprint: f.Fingerprint, Path: f.Path, Rule: f.Rule, Severity: string(f.Severity)})
	}
	return sortAccepted(accepted)
}

func sortAccepted(accepted []lockfile.Accepted) []lockfile.Accepted {
	slices.SortFunc(accepted, func(a, b lockfile.Accepted) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Rule, b.Rule), strings.Compare(a.Fingerprint, b.Fingerprint))
	})
	return slices.Compact(accepted)
}
