package snapshot

import (
	"testing"

	"integrity/audit/asset"
	"integrity/audit/settings"
	"integrity/lockfile"
)

func TestSelectGoesByLockedNames(t *testing.T) {
	key := func(id string) lockfile.Key { return lockfile.Key{Kind: lockfile.Skill, ID: id} }
	items := []*asset.Item{{Key: key("draft")}, {Key: key("renamed"), Names: []string{"draft"}}, {Key: key("skipped")}}
	lock := lockfile.New([]*lockfile.Asset{{Key: key("gone")}, {Key: key("renamed")}, {Key: key("skipped")}})
	scope := settings.Scope{Covered: settings.Filter{Ignore: []string{"draft"}}, Narrow: []settings.Filter{{Ignore: []string{"skipped"}}}}
	s := Select(items, lock, scope, false)
	if len(s.Items) != 1 || s.Items[0].ID != "renamed" {
		t.Errorf("an edit of a name moved an asset under an ignore: %v", s.Items)
	}
	if len(s.Undiscovered) != 1 || s.Undiscovered[0].ID != "gone" || len(s.LeftOut) != 1 || s.LeftOut[0].ID != "skipped" {
		t.Errorf("undiscovered %v, left out %v", s.Undiscovered, s.LeftOut)
	}
	if s := Select(items, lock, scope, true); len(s.Items) != 0 {
		t.Errorf("a new lock would hold what its settings ignore: %v", s.Items)
	}
}
