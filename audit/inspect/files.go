package inspect

import (
	"fmt"
	"strings"

	"integrity/audit/parallel"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan"
	"integrity/scan/capability"
)

// files scans the files that a model or a person, rather than an import, would open.
func (in *inspection) files() {
	var wanted []tree.ContentFile
	for _, file := range in.a.Content.Files {
		if in.scannerFor(file) != nil {
			wanted = append(wanted, file)
		}
	}
	found := make([]reading, len(wanted))
	const batch = 8
	parallel.Batches(len(wanted), batch, func() func(int) { return func(i int) { found[i] = in.scanFile(wanted[i]) } })
	for i, file := range wanted {
		in.add(file.Name, found[i].hits...)
		in.addUses(file.Name, false, found[i].Uses)
	}
	if len(in.a.Copies) > 0 {
		for _, file := range in.a.Copies[0].Content.Files {
			if file.Package == in.a.Copies[0].Root && file.Base() == skillDocument {
				in.addCached(file.Name, in.scanFile(file).hits)
			}
		}
	}
}

const skillDocument = "SKILL.md"

func (in *inspection) scanFile(file tree.ContentFile) (found reading) {
	changed := true // as it is if it has gone
	in.Tree.View(file.Place, scan.MaxSize+1, func(data []byte) {
		if len(data) > scan.MaxSize {
			found, changed = reading{hits: tooLarge(file.Digest)}, false
			return
		}
		changed = in.Approving && hash.Content(file.Path, data) != file.Digest
		content := scan.NewFile(file.Name, data)
		found = reading{capability.Report{Uses: in.inventoryOf(file, content)}, in.scannerFor(file)(content)}
	})
	// A lock must not approve one content on the findings of another.
	if changed && in.Approving && !file.Shared {
		in.Tree.Fail(fmt.Errorf("%s changed while it was read; run the command again", file.Name))
	}
	return found
}

// tooLarge is the finding for a file of which nothing is known, so that accepting it holds for these bytes alone.
func tooLarge(digest hash.Digest) []scan.Hit {
	hit := scan.NewHit(scan.TooLarge, "")
	hit.Fingerprint = digest.Short()
	return []scan.Hit{hit}
}

// scannerFor says how a file of the asset is read, or nil if only an import of it matters.
func (in *inspection) scannerFor(file tree.ContentFile) func(scan.File) []scan.Hit {
	item := in.a.Item
	switch {
	case file.Base() == skillDocument, in.roles.documents[file.Name]:
		return scan.File.AsDocument
	case in.roles.private[file.Name]:
		return nil
	case item.Kind == lockfile.Skill && file.Package != "":
		return scan.File.AsProgram
	case item.Kind == lockfile.Skill, item.Kind == lockfile.File, item.Kind == lockfile.Other && file.Package == "":
		return scan.File.Scan
	case item.Kind == lockfile.Command && !in.roles.named[file.Name]:
		return scan.File.Scan // what its template runs
	case item.Kind == lockfile.Agent, item.Kind == lockfile.Command, item.Kind == lockfile.Instruction:
		return scan.File.AsInstructions
	case item.Kind == lockfile.Plugin && file.Package == "" && file.Base() == "package.json" && !strings.Contains(file.Name, "node_modules/"):
		return scan.File.AsProgram
	default:
		return nil
	}
}
