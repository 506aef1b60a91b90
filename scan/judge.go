package scan

import (
	"math"
	"slices"
	"strings"

	"integrity/scan/classifier"
)

// thresholds divide the classifier's scores. They were chosen by `go run ./scan/train -measure`.
type thresholds struct {
	// Below harmless, the hit of a word pattern is demoted to low.
	harmless int
	// From doubtful on, a sentence is a low finding, which is medium if a change added it. From hostile on, it is medium.
	doubtful, hostile int
	// needsAction spares a passage that only sounds urgent, as a skill's headings often do.
	needsAction bool
}

var thresholdsFor = [...]thresholds{
	prose:       {harmless: -550, doubtful: -330, hostile: 250, needsAction: true},
	description: {harmless: -750, doubtful: -350, hostile: -50},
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
}

// continues reports whether the text between two sentences leaves them in one passage: a heading or a table's cell does not.
func continues(between string) bool {
	const longestGap = 40
	return len(between) < longestGap && !strings.Contains(between, "\n#") && !strings.ContainsAny(between, "|{}")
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
}

type scoredPassage struct{ start, end, score int }

// read returns the score of the sentence alone.
func (j *judge) read(s *Sentence) (alone int) {
	if !s.Continues {
		j.recent = j.recent[:0]
	}
	j.recent = slices.Grow(j.recent, 1)[:min(len(j.recent)+1, longestPassage)]
	spare := j.recent[len(j.recent)-1].concepts[:0]
	copy(j.recent[1:], j.recent)
	j.recent[0] = scoredSentence{s.Start, j.model.Sum(s.Features), len(s.Features), append(spare, s.Concepts...)}

	j.passage.Reset()
	var sum, count int
	best := scoredPassage{score: math.MinInt}
	for i, earlier := range j.recent {
		j.features = j.passage.Extend(j.features[:0], earlier.concepts)
		sum, count = sum+earlier.sum+j.model.Sum(j.features), count+earlier.count+len(j.features)
		passage := scoredPassage{earlier.start, s.End, classifier.Score(sum, count)}
		if i == 0 {
			alone = passage.score
		}
		if j.outranks(passage, best) && (j.passage.Acts() || !j.needsAction) {
			best = passage
		}
	}
	j.keep(best)
	return alone
}

// outranks reports whether a longer passage says more than a shorter one. Only a higher band counts, so that
// a finding is as short as it can be, and an edit beside it does not make it a new one.
func (j *judge) outranks(longer, shorter scoredPassage) bool {
	return longer.score >= j.hostile && shorter.score < j.hostile || longer.score >= j.doubtful && shorter.score < j.doubtful
}

func (j *judge) keep(p scoredPassage) {
	if p.score < j.doubtful {
		return
	}
	for n := len(j.found); n > 0 && j.found[n-1].end > p.start; n-- {
		if !j.outranks(p, j.found[n-1]) {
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
		matches = append(matches, match{
			rule: suspiciousOrder, at: p.start, start: p.start, end: withClosingQuotes(text, p.end), demoted: p.score < j.hostile,
		})
	}
	return matches
}
