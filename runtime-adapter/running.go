package adapter

import (
	"cmp"
	"slices"

	"integrity/audit/compare"
	"integrity/audit/inspect"
	"integrity/audit/report"
	"integrity/audit/settings"
)

// What the reports of /integrity say of the running servers, and of the skills that plugins have added.

// running lists every entry that OpenCode was given, and how it stands.
func (r *checkResult) running(lists []*comparedList) (entries []report.Served) {
	for _, l := range lists {
		for _, d := range l.served.List(l.Part) {
			entry := report.Served{Key: compare.EntryKey(l.Server, l.Part, d.Name), Part: l.Part, Digest: d.Digest, Standing: "locked"}
			if l.skill.path != "" {
				entry.Key, entry.Part = l.key(), ""
			}
			if l.origin.coverage != captured {
				entry.Standing = "as first seen"
			}
			if i := slices.IndexFunc(l.drift, func(drift compare.Drift) bool { return drift.Listed.Name == d.Name }); i >= 0 {
				entry.Change, entry.Held = l.drift[i].DetailChange, r.holding() && len(l.held) > 0
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// firstSeenFindings are those of the entries that are as they were first seen, which no lock has scanned.
func firstSeenFindings(lists []*comparedList) (findings inspect.Findings) {
	for _, l := range lists {
		if l.sighting != nil {
			fresh := l.driftFindings()
			findings = append(findings, slices.DeleteFunc(flattened(l.scan(l.served)), func(f inspect.Finding) bool {
				return slices.Contains(fresh, f)
			})...)
		}
	}
	return findings.BySeverity()
}

// outsideLocks are the lists of what no lock declares.
func (s *servedLists) outsideLocks() []*comparedList {
	return slices.DeleteFunc(s.all(), func(l *comparedList) bool { return l.origin.inLock() || l.origin.coverage == ignored })
}

// unlockedDrift is how some lists differ from what was first seen of them.
func unlockedDrift(lists []*comparedList) (u report.Unlocked) {
	for _, l := range lists {
		u.Drift, u.Findings = append(u.Drift, l.drift...), append(u.Findings, l.driftFindings()...).BySeverity()
		if len(l.drift) > 0 && !slices.Contains(u.Approve, l.approveCommand()) {
			u.Approve = append(u.Approve, l.approveCommand())
		}
	}
	return u
}

// addedAtRunTime are the lists that only /integrity lock can approve, or those of them that some selectors pick.
func (s *servedLists) addedAtRunTime(selectors settings.Selectors) []*comparedList {
	return slices.DeleteFunc(s.all(), func(l *comparedList) bool {
		return l.origin.coverage != atRunTime || len(selectors) > 0 && !selectors.Asset(l.key(), nil)
	})
}

// approveRunTime remembers as they are now the lists that differ, unless a high finding stands in the way.
func (c *child) approveRunTime(lists []*comparedList, acceptFindings bool, printer report.Printer) (err error) {
	lists = slices.DeleteFunc(lists, func(l *comparedList) bool { return l.served == nil || len(l.drift) == 0 && l.err == nil })
	changes := unlockedDrift(lists)
	refused := len(changes.Findings.Blocking()) > 0 && !acceptFindings
	c.publishing.Lock()
	defer c.publishing.Unlock()
	for _, l := range lists {
		if !refused {
			err = cmp.Or(err, l.approve(c.host))
		}
	}
	if err == nil {
		printer.Remembered(changes, refused)
	}
	return err
}
