package relock

import (
	"testing"

	"integrity/audit/compare"
	"integrity/audit/snapshot"
	"integrity/hash"
	"integrity/lockfile"
)

func TestNextApprovesOnlyWhatIsPicked(t *testing.T) {
	skill := func(id, text string) *lockfile.Asset {
		digest := hash.Bytes([]byte(text))
		files := lockfile.Files{{Path: id + "/1", Digest: digest}, {Path: id + "/2", Digest: digest}}
		return &lockfile.Asset{Key: lockfile.Key{Kind: lockfile.Skill, ID: id}, Sources: []string{id}, Files: files}
	}
	lock := lockfile.New([]*lockfile.Asset{skill("a", "old"), skill("b", "old"), skill("gone", "old")})
	now := compare.Comparison{Baseline: lock, Assets: snapshot.Assets(nil).AsLocked([]*lockfile.Asset{skill("a", ""), skill("b", "")}, lock)}
	now.Drift = compare.Assets(lock, now.Assets, nil)
	for selector, want := range map[string]string{
		"*":        "",
		"skill:a":  "skill b changed: b/1, b/2;skill gone removed;",
		"gone":     "skill a changed: a/1, a/2;skill b changed: b/1, b/2;",
		"path:*/1": "skill a changed: a/2;skill b changed: b/2;skill gone removed;",
	} {
		choice, err := Choice{Selectors: []string{selector}}.Resolve(now, false)
		next, _ := Next(Input{Comparison: now, Choice: choice})
		left := ""
		for _, d := range compare.Assets(next, now.Assets, nil) {
			left += d.Message + ";"
		}
		if err != nil || left != want {
			t.Errorf("%s leaves %q (%v), want %q", selector, left, err, want)
		}
	}
	if _, err := (Choice{Selectors: []string{"typo"}}).Resolve(now, false); err == nil {
		t.Error("a selector that picks nothing was taken")
	}
}
