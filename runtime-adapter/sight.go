package adapter

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"integrity/audit/approval"
	"integrity/hash"
	"integrity/lockfile"
)

// What no lock has the text of is scanned when it is first seen, and remembered for this user. A later change is drift.

// settling is how long a list that is seen for the first time may still grow: many servers add tools just after they start.
const settling = 3 * time.Second

func (l *comparedList) sightings() approval.Sightings {
	return approval.SightingsOf(l.origin.result.Project.Tree)
}

func (l *comparedList) listName(host lockfile.Host) string {
	return string(host) + "/" + string(l.Part)
}

// recall returns what is remembered of a list's subject. A source that has been approved anew starts from nothing.
func (c *child) recall(l *comparedList, served *lockfile.Capture) (*approval.Sighting, error) {
	o := l.origin
	known, err := l.sightings().Find(o.Subject)
	blank := &approval.Sighting{Subject: o.Subject, Source: o.source, Listed: &lockfile.Capture{}}
	switch {
	case known == nil:
		return blank, err
	case !o.approved || known.Source == o.source:
	case known.Source == hash.Digest{}: // it was first seen with no lock, so nothing shows that its source has changed
		known.Source, l.unsaved = o.source, true
	// An OpenCode that started before the source changed may still run the old one.
	case c.startedWith[o.source] || len(differences(known.Listed, served, c.host, l.Part)) > 0:
		blank.Told, l.unsaved = known.Told, true
		return blank, nil
	}
	return known, nil
}

// differences leaves out what is gone, which can do no harm.
func differences(known, served *lockfile.Capture, host lockfile.Host, part lockfile.Part) []lockfile.ListingChange {
	return slices.DeleteFunc(known.Compare(served, host, part), func(change lockfile.ListingChange) bool { return change.Served == nil })
}

// againstSighting returns how a list differs from what was first seen. An entry with a high finding is never taken as first seen.
func (c *child) againstSighting(l *comparedList, served *lockfile.Capture) ([]lockfile.ListingChange, error) {
	sighting, err := c.recall(l, served)
	if err != nil || len(l.Entries) == 0 && !l.Complete {
		l.unsaved = false
		return nil, err
	}
	l.sighting = sighting
	if !slices.Contains(sighting.Lists, l.listName(c.host)) {
		sighting.Lists, l.unsaved, l.firstSeen = append(sighting.Lists, l.listName(c.host)), true, time.Now()
	}
	changes := differences(sighting.Listed, served, c.host, l.Part)
	if len(changes) == 0 || time.Since(l.firstSeen) > settling {
		return changes, nil
	}
	findings, first := l.scan(served), map[string]bool{}
	changes = slices.DeleteFunc(changes, func(change lockfile.ListingChange) bool {
		isFirst := change.Locked == nil && (l.skill.vouched || len(findings[change.Name].Blocking()) == 0)
		first[change.Name], l.unsaved = first[change.Name] || isFirst, l.unsaved || isFirst
		return isFirst
	})
	sighting.Listed = sighting.Listed.With(served, func(part lockfile.Part, name string) bool { return part == l.Part && first[name] })
	return changes, nil
}

// save writes down what a comparison saw for the first time.
func (l *comparedList) save() {
	if l.unsaved {
		l.unsaved, l.saveErr = false, l.sightings().Save(l.sighting)
	}
}

// approve remembers a list as it is now.
func (l *comparedList) approve(host lockfile.Host) error {
	sighting, _ := l.sightings().Find(l.origin.Subject) // one that cannot be read is replaced
	if sighting == nil {
		sighting = &approval.Sighting{Subject: l.origin.Subject, Listed: &lockfile.Capture{}, Lists: []string{l.listName(host)}}
	}
	sighting.Listed = sighting.Listed.With(l.served, func(part lockfile.Part, name string) bool {
		return part == l.Part && slices.ContainsFunc(l.served.List(part), func(d lockfile.Descriptor) bool { return d.Name == name })
	})
	sighting.Source, sighting.Told = l.origin.source, true
	return l.sightings().Save(sighting)
}

// untold are the lists of what was seen for the first time, unless the user has heard of it.
func (s *servedLists) untold() []*comparedList {
	return slices.DeleteFunc(s.all(), func(l *comparedList) bool { return l.sighting == nil || l.sighting.Told })
}

// news says what was seen for the first time, and how to put it into a lock.
func (s *servedLists) news() (lines []string) {
	const remembered = " scanned and remembered for you; a later change is drift. "
	subjects := map[string][]string{}
	var steps []string
	for _, l := range s.untold() {
		step := "no lock has the tools, so they were" + remembered + "Put them into the lock with " + l.approveCommand()
		if l.origin.coverage == atRunTime {
			step = "added at run time, so" + remembered + "See them with /integrity audit"
		}
		if subjects[step] == nil {
			steps = append(steps, step)
		}
		subjects[step] = slices.Compact(append(subjects[step], label(l.key())))
	}
	for _, step := range steps {
		lines = append(lines, "integrity: first sight of "+someOf(subjects[step])+": "+step)
	}
	return lines
}

// someOf names the first few, and counts the rest.
func someOf(names []string) string {
	const most = 4
	if len(names) > most {
		return strings.Join(names[:most-1], ", ") + " and " + strconv.Itoa(len(names)-most+1) + " more"
	}
	return strings.Join(names, ", ")
}

// told records that the user has seen the news.
func (c *child) told(context.Context, struct{}) struct{} {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	for _, l := range c.lists.untold() {
		l.sighting.Told = true
		if sighting, _ := l.sightings().Find(l.origin.Subject); sighting != nil && !sighting.Told {
			sighting.Told = true
			_ = l.sightings().Save(sighting) // they are then told again
		}
	}
	c.publish()
	return struct{}{}
}
