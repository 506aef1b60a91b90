package inspect

import (
	"slices"

	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
)

// judgeUnattended makes a download that is run a high finding where another agent runs it by itself, as it does a hook.
// The rule is low for the sake of install instructions, which a person or a model still has to choose to follow.
func (in *inspection) judgeUnattended() {
	if in.a.Kind != lockfile.Other || len(in.a.Item.Commands) == 0 {
		return
	}
	var raised Findings
	raise := func(f Finding) {
		if f.Rule == scan.DownloadAndRun {
			f.Severity, f.ifAdded, f.Message = scan.High, "", f.Message+", by a command that the agent runs by itself"
			raised = append(raised, f)
		}
	}
	for _, command := range in.a.Item.Commands {
		for _, hit := range scan.NewFile("command.sh", []byte(commandLine(command))).Scan() {
			hit.Line, hit.Column, hit.Excerpt = command.Line, 0, ""
			raise(newFinding(in.a.Key, command.File.Name, hit))
		}
	}
	for _, f := range in.Findings {
		isFile := func(place tree.Place) bool { return place.Name == f.Path }
		_, locked := in.a.Files.Find(f.Path)
		if slices.ContainsFunc(in.a.Reach.Entries, isFile) || locked && !slices.ContainsFunc(in.a.Item.Content, isFile) {
			raise(f)
		}
	}
	in.Findings = append(raised, in.Findings...) // of two that repeat each other, the first is kept
}
