package report

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"integrity/audit/compare"
	"integrity/audit/parallel"
	"integrity/audit/review"
	"integrity/lockfile"
)

// A diff without a file selector shows this much of each group of files, since all of a large upgrade would bury what matters.
const mostFilesNamed, mostFilesWithLines, mostLinesOfFile = 60, 15, 120

// packages prints what changed inside a plugin's or a server's packages: a summary, the packages, and then their files.
func (p Printer) packages(head compare.Drift, diff review.PackageDiff, history *review.History) {
	const fitsScreen = 20
	if len(diff.Packages)+len(diff.Files) > fitsScreen {
		p.packageSummary(head, diff)
	}
	for _, c := range diff.Packages {
		p.item(c.Change, "package "+packageVersions(c), packageNotes(c))
	}
	if diff.Missing != "" {
		hint := p.Hint("`integrity diff --fetch` gets them")
		if history.BothLocked {
			hint = "add --fetch to get them" // to the --base that the reader gave
		}
		p.line("    %s", p.paint(dim, "the "+diff.Missing+" files are not in the store; "+hint))
	}
	picked := history.Selectors.HasPaths()
	var files []review.PackageFile
	var withLines []bool
	seen := map[int]int{}
	for _, f := range diff.Files {
		if seen[f.Group()]++; picked || seen[f.Group()] <= mostFilesNamed {
			files = append(files, f)
			withLines = append(withLines, picked || seen[f.Group()] <= mostFilesWithLines && f.Change != lockfile.Removed)
		}
	}
	blocks := make([]strings.Builder, len(files))
	parallel.Each(files, func(i int, f review.PackageFile) {
		out, texts := p, f.Texts(picked)
		out.Out = &blocks[i]
		if texts.Withheld == "" && !withLines[i] {
			texts = review.Texts{Withheld: "not shown"}
		}
		out.item(f.Change, f.Path, Safe(texts.Withheld))
		out.lines(texts, f.Change == lockfile.Changed)
	})
	for i := range blocks {
		lines := slices.Collect(strings.Lines(blocks[i].String()))
		if more := len(lines) - mostLinesOfFile; more > 0 && !picked {
			lines = append(lines[:mostLinesOfFile], "        "+p.paint(dim, "and "+count(more, "more line"))+"\n")
		}
		_, _ = io.WriteString(p.Out, strings.Join(lines, ""))
	}
	if more := len(diff.Files) - len(files); more > 0 {
		p.line("      %s", p.paint(dim, "and "+count(more, "more file")))
	}
}

// packageSummary is what a reviewer must see of a large change, on one screen.
func (p Printer) packageSummary(head compare.Drift, diff review.PackageDiff) {
	const recent = 7 * 24 * time.Hour
	counts := map[lockfile.Change]int{}
	var scripts, young, forModel, gained []string
	for _, c := range diff.Packages {
		counts[c.Change]++
		if c.NewInstallScript {
			scripts = append(scripts, c.Name)
		}
		if time.Since(c.Published) < recent {
			young = append(young, c.Name)
		}
	}
	for _, f := range diff.Files {
		if f.Group() == review.ForModel {
			forModel = append(forModel, path.Join(path.Base(path.Dir(f.Path)), path.Base(f.Path)))
		}
	}
	for _, use := range head.Gained {
		gained = append(gained, use.Capability)
	}
	p.line("    %s %d added, %d removed, %d changed", p.paint(bold, "packages:"),
		counts[lockfile.Added], counts[lockfile.Removed], counts[lockfile.Changed])
	if diff.Missing == "" {
		p.line("    %s %d differ", p.paint(bold, "files:"), len(diff.Files))
	}
	row := func(title string, names []string) {
		const mostNamed = 6
		text := Safe(strings.Join(names[:min(len(names), mostNamed)], ", "))
		if len(names) > mostNamed {
			text += fmt.Sprintf(" and %d more", len(names)-mostNamed)
		}
		if len(names) > 0 {
			p.line("    %s %s", p.paint(yellow, title+":"), text)
		}
	}
	row("gained", gained)
	row("new install scripts", scripts)
	row("under a week old", young)
	row("read by the model", forModel)
	p.line("    %s", p.paint(dim, "for all the lines of some files, add a selector such as 'path:node_modules/NAME/**'"))
}

func packageVersions(c review.PackageChange) string {
	switch {
	case c.Change != lockfile.Changed:
		return strings.TrimSpace(c.Name + " " + c.Old + c.New)
	case c.Old == c.New:
		return strings.TrimSpace(c.Name+" "+c.New) + ", with other bytes"
	}
	return c.Name + " " + c.Old + " → " + c.New
}

func packageNotes(c review.PackageChange) string {
	var notes []string
	if !c.Published.IsZero() {
		notes = append(notes, count(int(time.Since(c.Published).Hours()/24), "day")+" old")
	}
	if c.NewInstallScript {
		notes = append(notes, "has a new install script")
	}
	return strings.Join(notes, ", ")
}

// packageDiffs lists them all, for a JSON report.
func packageDiffs(drift []compare.Drift, history *review.History) (diffs []review.PackageDiff) {
	for _, group := range byAsset(drift) {
		diffs = append(diffs, history.Packages(group[0])...)
	}
	return diffs
}
