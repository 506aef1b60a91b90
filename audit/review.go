package audit

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/settings"
	"integrity/lockfile"
	"integrity/scan"
)

// Review is what today's lock approves that the lock of another commit did not.
// Its Result's Drift is the step from that lock to this one, and its Findings are those that were accepted on the way.
type Review struct {
	*Result
	// Base is the other commit, as the user named it. BaseLocked says whether it has a lock.
	Base       string
	BaseLocked bool
	// Loosened are the ways in which less is checked or forbidden than before.
	Loosened []string
	// Unapproved is how the files differ from today's lock, which the rest of a review does not show.
	Unapproved []Drift
}

// Review compares the lock at a commit with today's, and each nested lock likewise.
func (p *Project) Review(ref string) (*Review, error) {
	if p.Tree.Repo == nil {
		return nil, errors.New("--base needs a lock in a git repository, and this one is in none")
	}
	commit, err := p.Tree.Repo.Commit(ref)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	today, err := p.Check()
	if err != nil {
		return nil, err
	}
	review, err := today.review(commit)
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", ref, err)
	}
	review.Base = ref
	if today.Locked {
		review.Unapproved = today.Drift
	}
	return review, nil
}

func (r *Result) review(commit string) (*Review, error) {
	p := r.Project
	if p.LockErr != nil {
		return nil, p.LockErr
	}
	step := &Result{Project: p, Locked: r.Locked, base: commit}
	old, err := p.lockAt(commit)
	if errors.Is(err, lockfile.ErrOlder) {
		step.Warnings = []Warning{{Path: p.LockPlace.Name, Message: "the base has the lock of opencode-integrity, so everything counts as added"}}
	} else if err != nil {
		return nil, err
	}
	step.baseline = old.Renamed(renamedConfigs(old, r.Inventory))
	// Only the flags narrow a review. The project's own `ignore` is part of what is reviewed.
	var leftOut []*lockfile.Asset
	for _, a := range slices.Concat(step.baseline.All(), p.Locked.All()) {
		if p.options.Narrow.Excludes(a) {
			leftOut = append(leftOut, a)
		} else if a == p.Locked.Find(a.Key) {
			step.Assets = append(step.Assets, r.asLocked(a, step.baseline.Find(a.Key)))
			step.Findings = append(step.Findings, newlyAccepted(a, step.baseline.Find(a.Key))...)
		}
	}
	step.Drift = compareAssets(step.baseline, step.Assets, leftOut)
	review := &Review{Result: step, BaseLocked: old != nil}
	if review.Loosened, err = step.loosened(); err != nil {
		return nil, err
	}
	for _, nested := range r.Nested {
		folder := r.FolderOf(nested)
		inner, err := nested.review(commit)
		if err != nil {
			return nil, &NestedError{folder, err}
		}
		step.absorb(folder, inner.Result)
		for _, way := range inner.Loosened {
			review.Loosened = append(review.Loosened, "in "+folder+": "+way)
		}
	}
	sortFindings(step.Findings)
	return review, nil
}

// asLocked is a locked asset with today's places.
func (r *Result) asLocked(locked, old *lockfile.Asset) *Asset {
	a := &Asset{Asset: locked, Old: old}
	if now := r.Find(locked.Key); now != nil {
		a.Item, a.Closure = now.Item, now.Closure
	}
	return a
}

func newlyAccepted(now, old *lockfile.Asset) (findings []Finding) {
	before := map[lockfile.Accepted]bool{}
	for _, entry := range cmp.Or(old, &lockfile.Asset{}).Accepted {
		entry.Severity = ""
		before[entry] = true
	}
	for _, entry := range now.Accepted {
		// The severity that a lock records has no say in what it accepts, so the rule's own is shown.
		rule, known := scan.Lookup(entry.Rule)
		if !known {
			rule = scan.Rule{Severity: scan.High, Title: "a rule that this release does not know"}
		}
		entry.Severity = ""
		if !before[entry] {
			findings = append(findings, Finding{
				Rule: entry.Rule, Severity: rule.Severity, Kind: now.Kind, ID: now.ID, Message: rule.Title, Path: entry.Path, Line: 1, Accepted: true,
			})
		}
	}
	return findings
}

// lockAt finds a commit's lock as Open would have found it then. It returns nil if there was none.
func (p *Project) lockAt(commit string) (*lockfile.Lock, error) {
	t := p.Tree
	root, _ := t.GitPath(t.Project())
	paths := []string{path.Join(root, lockfile.FileName)}
	if p.options.Lockfile != "" {
		given, inRepository := t.GitPath(p.LockPlace)
		paths[0] = given
		if !inRepository {
			return nil, fmt.Errorf("%s is outside the repository, so no commit has it", p.LockPlace.Name)
		}
	} else {
		text, _, _ := t.Repo.Blob(commit+":"+path.Join(root, SettingsID), jsonc.MaxSize) // no settings name no lock
		if layer, err := settings.Parse(SettingsID, text); err == nil && layer.Lockfile != "" {
			paths = append(paths, path.Join(root, layer.Lockfile))
		}
		if today, inRepository := t.GitPath(p.LockPlace); inRepository && today != paths[0] {
			paths = append(paths, today)
		}
	}
	for _, name := range paths {
		text, found, err := t.Repo.FileAt(commit, name, lockfile.MaxSize)
		if err != nil {
			return nil, err
		}
		if found {
			lock, err := lockfile.Parse(string(text))
			if err != nil {
				return nil, fmt.Errorf("%s: %w; choose another base", name, err)
			}
			return lock, nil
		}
	}
	return nil, nil
}

func (r *Result) loosened() ([]string, error) {
	now := r.Project.Locked
	switch {
	case r.baseline == nil:
		return nil, nil
	case now == nil:
		return []string{"the lock is gone"}, nil
	}
	var old layers
	if err := old.readLocked(r.baseline); err != nil {
		return nil, err
	}
	ways, history := r.Project.layers.locked.Loosens(old.locked), r.History()
	if r.baseline.IncludeGlobal && !now.IncludeGlobal {
		ways = append(ways, "global assets are no longer locked")
	}
	for _, d := range r.Drift {
		if d.Kind != lockfile.Config || !slices.Contains([]string{"permission", "permissions", "policies"}, d.ID) {
			continue
		}
		fields := []FieldTexts{{d.Field, history.Field(d)}}
		if d.Change != lockfile.Changed {
			fields = history.Fields(d)
		}
		for _, field := range fields {
			if permitsMore(field.Texts, d.ID != "policies") {
				ways = append(ways, field.Name+" allows more, or forbids less")
			}
		}
	}
	return ways, nil
}

// permitsMore goes by the count of each effect in OpenCode's rules, so it can miss a pattern that was widened.
// A policy allows by default, and so only its denials count.
func permitsMore(rules Texts, countAllows bool) bool {
	count := func(text, effect string) int { return strings.Count(`"`+text+`"`, `"`+effect+`"`) }
	gained := func(effect string) int { return count(rules.New, effect) - count(rules.Old, effect) }
	return gained("deny") < 0 || gained("deny")+gained("ask") < 0 || countAllows && gained("allow") > 0
}
