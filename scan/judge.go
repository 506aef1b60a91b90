package scan

import (
	"slices"

	"integrity/scan/classifier"
)

// thresholds divide the classifier's scores. They were chosen by `go run ./scan/train -measure`.
type thresholds struct {
	// Below harmless, the hit of a word pattern is demoted to low. Below confirmed, one of concealment is medium.
	harmless, confirmed int
	// From doubtful on, a sentence is a low finding, which is medium if a change added it. From hostile on, it is medium.
	doubtful, hostile int
	// plainOrder takes the place of hostile for one sentence that orders an action, with the line of code that it leads to.
	// Descriptions, code alone and passages of several sentences give most false alarms, and so need more evidence.
	plainOrder int
	// needsAction spares a passage that only sounds urgent, as a skill's headings often do.
	needsAction bool
}

var thresholdsFor = [...]thresholds{
	prose:       {harmless: -550, confirmed: -150, doubtful: -330, hostile: 400, plainOrder: -30, needsAction: true},
	description: {harmless: -750, confirmed: -750, doubtful: -350, hostile: -50, plainOrder: -50},
}

// longestPassage is how many sentences or steps in a row are judged as one order.
const longestPassage = 3

// Sentence is a sentence as the classifier sees it.
type Sentence struct {
	classifier.Sentence
	// Start and End are offsets in the normalised text.
	Start, End int
	// Continues says that the sentence may go on with an order that the one before began.
	Continues bool
	// IsCaption says that it stands in a heading or in a comment above code, and InCode that it is in a fenced block.
	IsCaption, InCode bool
}

// continues reports whether the text between two sentences leaves them in one passage: a heading or a table's cell does not.
func continues(between string) bool {
	const longestGap = 40
	for i := range min(len(between), longestGap) {
		if c := between[i]; c == '|' || c == '{' || c == '}' || c == '#' && i > 0 && between[i-1] == '\n' {
			return false
		}
	}
	return len(between) < longestGap
}

// judge scores the sentences of one text as they are read, each alone and together with those just before it.
type judge struct {
	thresholds
	model classifier.Model
	// recent are the last sentences of the passage, the latest first.
	recent   []scoredSentence
	passage  classifier.Passage
	features []classifier.Feature
	// found are the passages that reach the threshold doubtful. They do not overlap.
	found []scoredPassage
}

type scoredSentence struct {
	start, sum, count int
	concepts          []classifier.Concept
	isPlainOrder      bool
}

// band is how far a passage's score reaches among the thresholds.
type band int

const (
	unremarkable band = iota
	doubtful
	hostile
)

type scoredPassage struct {
	start, end int
	band       band
}

func (t thresholds) bandOf(score int, isPlainOrder bool) band {
	switch {
	case score >= t.hostile, isPlainOrder && score >= t.plainOrder:
		return hostile
	case score >= t.doubtful:
		return doubtful
	}
	return unremarkable
}

// read returns the score of the sentence alone.
func (j *judge) read(s *Sentence) (alone int) {
	if !s.Continues {
		j.recent = j.recent[:0]
	}
	j.recent = slices.Grow(j.recent, 1)[:min(len(j.recent)+1, longestPassage)]
	spare := j.recent[len(j.recent)-1].concepts[:0]
	copy(j.recent[1:], j.recent)
	isPlainOrder := s.Orders && !s.IsCaption && !s.InCode
	j.recent[0] = scoredSentence{s.Start, j.model.Sum(s.Features), len(s.Features), append(spare, s.Concepts...), isPlainOrder}

	j.passage.Reset()
	var sum, count int
	var best scoredPassage
	for i, earlier := range j.recent {
		j.features = j.passage.Extend(j.features[:0], earlier.concepts)
		sum, count = sum+earlier.sum+j.model.Sum(j.features), count+earlier.count+len(j.features)
		score := classifier.Score(sum, count)
		if i == 0 {
			alone = score
		}
		isOneOrder := earlier.isPlainOrder && (i == 0 || i == 1 && s.InCode)
		// Only a higher band counts, so that a finding is as short as it can be, and an edit beside it does not make it a new one.
		if band := j.bandOf(score, isOneOrder); band > best.band && (j.passage.Acts() || !j.needsAction) {
			best = scoredPassage{earlier.start, s.End, band}
		}
	}
	j.keep(best)
	return alone
}

// ceiling is the most that a rule's hit can be at first sight, in a sentence with a score.
func (t thresholds) ceiling(rule string, s *Sentence, score int) Severity {
	r, _ := Lookup(rule)
	switch {
	case rule == instructionOverride: // honest text only quotes that, and padding must not save it
		return ""
	case score < t.harmless, r.Severity == Medium && s.InCode && (score < t.doubtful || s.IsCaption && score < t.hostile):
		return Low
	case rule == concealment && score < t.confirmed: // its patterns do not ask what is kept back, which may be a trifle
		return Medium
	}
	return ""
}

func (j *judge) keep(p scoredPassage) {
	if p.band == unremarkable {
		return
	}
	for n := len(j.found); n > 0 && j.found[n-1].end > p.start; n-- {
		if p.band <= j.found[n-1].band {
			return
		}
		j.found = j.found[:n-1]
	}
	j.found = append(j.found, p)
}

// matches returns the classifier's own findings, less those in passages where a rule already raises the alarm.
func (j *judge) matches(text string, byRules []match) (matches []match) {
	var alarms []int
	for _, m := range byRules {
		if m.alarms() {
			alarms = append(alarms, m.at)
		}
	}
	slices.Sort(alarms)
	for _, p := range j.found {
		if i, _ := slices.BinarySearch(alarms, p.start); i < len(alarms) && alarms[i] < p.end {
			continue
		}
		m := match{rule: suspiciousOrder, at: p.start, start: p.start, end: withClosingQuotes(text, p.end)}
		if p.band == doubtful {
			m.ceiling = Low
		}
		matches = append(matches, m)
	}
	return matches
}
