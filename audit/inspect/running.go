package inspect

import (
	"integrity/audit/snapshot"
	"integrity/lockfile"
	"integrity/scan"
)

// Listed scans what a running server lists, in place of what the lock has captured of it.
func Listed(server *snapshot.Asset, listed *lockfile.Capture) Findings {
	a, state := *server, *server.Asset
	a.Asset, state.Captured = &state, listed
	in := inspection{a: &a, toolOwners: toolOwners(snapshot.Assets{&a})}
	in.captured()
	in.markAccepted()
	return in.Findings.BySeverity()
}

// SkillText scans a skill that OpenCode has loaded and no lock has a file of.
func SkillText(name, path, text string) (findings Findings) {
	for _, hit := range scan.NewFile(skillDocument, []byte(text)).AsInstructions() {
		findings = append(findings, newFinding(lockfile.Key{Kind: lockfile.Skill, ID: name}, path, hit))
	}
	return findings.BySeverity()
}
