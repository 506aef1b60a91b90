package compare

import (
	"slices"
	"testing"

	"integrity/audit/asset"
	"integrity/audit/settings"
	"integrity/audit/snapshot"
	"integrity/hash"
	"integrity/lockfile"
)

func skill(id, text string, capabilities ...string) *lockfile.Asset {
	return &lockfile.Asset{
		Key: lockfile.Key{Kind: lockfile.Skill, ID: id}, Sources: []string{id}, Capabilities: capabilities,
		Files: lockfile.Files{{Path: id + "/SKILL.md", Digest: hash.Bytes([]byte(text))}},
	}
}

func TestAssets(t *testing.T) {
	lock := lockfile.New([]*lockfile.Asset{skill("edited", "a"), skill("gone", ""), skill("left-out", ""), skill("same", "")})
	now := snapshot.Assets{{Asset: skill("edited", "b", "network"), Old: lock.Assets[0]},
		{Asset: skill("new", "")}, {Asset: skill("same", "")}}
	var got []string
	for _, d := range WithGains(lock, Assets(lock, now, lock.Assets[2:3]), now, func(*snapshot.Asset) []asset.Use { return nil }) {
		got = append(got, d.Message+"|"+d.Summary+"|"+d.From("sub").Files[0])
	}
	want := []string{
		"skill edited changed: edited/SKILL.md; now uses network|edited/SKILL.md; now uses network|sub/edited/SKILL.md",
		"skill gone removed||sub/gone/SKILL.md",
		"skill new added||sub/new/SKILL.md",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnverifiable(t *testing.T) {
	partly := &snapshot.Asset{Asset: skill("partly", ""), Item: &asset.Item{}, Absent: []string{"cache/x", "dist"}}
	partly.Reach.Missing = []string{"dist/main.js", "zod"}
	scope := settings.Scope{Covered: settings.Filter{Ignore: settings.Selectors{"path:cache"}}}
	want := []Unverified{
		{Kind: lockfile.Skill, ID: "away", Reason: Absent, Message: "away is not on this machine"},
		{Kind: lockfile.Skill, ID: "partly", Reason: Absent, Message: "dist is not on this machine"},
		{Kind: lockfile.Skill, ID: "partly", Reason: NoDigest, Message: "zod was never seen installed"},
	}
	if got := Unverifiable(snapshot.Assets{{Asset: skill("away", "")}, partly}, scope); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
