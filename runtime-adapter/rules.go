package adapter

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"integrity/audit"
	"integrity/audit/agent/opencode"
	"integrity/audit/approval"
	"integrity/audit/compare"
	"integrity/audit/review"
	"integrity/audit/settings"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Holding an instruction file back must not lift the rules that were approved in it, so the model gets its approved text.

// ruleTexts finds approved texts. It keeps those that this child has seen, since a file that git ignores is never copied to the disk.
type ruleTexts struct {
	// byDigest has "" for a text that was looked for in vain.
	byDigest sync.Map
	// copiedFor tells, by lock, the state of the project in which its files were last copied. Checks use it one at a time.
	copiedFor map[string]copyState
}

type copyState struct {
	lock  string
	drift int
}

// keep has the user's store copy the files that match their lock.
func (t *ruleTexts) keep(result *audit.Result) {
	p := result.Project
	if now := (copyState{p.LockText, len(result.Drift)}); t.copiedFor[p.LockPlace.Path] != now {
		t.copiedFor[p.LockPlace.Path] = now
		approval.TextsOf(p.Tree).Keep(result)
	}
}

// approved returns, by path, the locked texts of an instruction asset that has drifted. Its project must still be open.
func (t *ruleTexts) approved(result *audit.Result, drift compare.Drift) map[string]string {
	texts, locked := map[string]string{}, result.Baseline.Find(drift.Key())
	if locked == nil {
		return texts
	}
	for _, file := range locked.Files {
		text, known := t.byDigest.Load(file.Digest)
		if !known {
			copied, found := approval.TextsOf(result.Project.Tree).Find(file.Path, file.Digest)
			if text = asText(copied); !found {
				text = review.HistoryOf(result).File(drift, lockfile.PathChange{Path: file.Path, Change: lockfile.Changed}).Old
			}
			t.byDigest.Store(file.Digest, text)
		}
		if text != "" {
			texts[result.Project.Tree.Named(file.Path).Path] = strings.TrimPrefix(text.(string), "\ufeff")
		}
	}
	return texts
}

func (t *ruleTexts) remember(digest hash.Digest, text string) { t.byDigest.Store(digest, text) }

// removedRules is the approved text of the files that enforce would hold back, had they not been removed or emptied.
func (r *checkResult) removedRules() string {
	var rules []string
	for _, path := range slices.Sorted(maps.Keys(r.approvedTexts)) {
		// One in a folder below is attached only when the model reads a file there.
		below := slices.Contains(opencode.RuleFiles, filepath.Base(path)) &&
			tree.Within(path, r.root) && !tree.Within(r.directory, filepath.Dir(path))
		if data, _ := readRegular(path); r.settings.Mode == settings.Enforce && !below && len(data) == 0 {
			rules = append(rules, fileHeader+path+"\n"+r.approvedTexts[path])
		}
	}
	return strings.Join(rules, "\n\n")
}
