package scan

import (
	"slices"

	"github.com/tidwall/gjson"

	"integrity/scan/classifier"
	"integrity/scan/plain"
)

// Trial is the scanner with other weights, so that the trainer can measure them. The zero value has the embedded ones.
type Trial struct{ Models classifier.Models }

// Prose is [Prose] with the trial's weights.
func (t Trial) Prose(text string) []Hit { return t.prose(normalize(text)) }

func (t Trial) prose(text *normalized) []Hit {
	return hits(text.source, append(subject{kind: prose, models: t.Models}.scan(text), preambles(text.source)...))
}

// Tools is [Tools] with the trial's weights.
func (t Trial) Tools(tools []gjson.Result) (found []ToolHit) {
	for i, context := range toolContexts(tools) {
		found = append(found, descriptor(tools[i], subject{kind: description, tool: context, models: t.Models})...)
	}
	return found
}

// ProsePassages returns the features of each passage of a text that the scanner would score.
func ProsePassages(text string) []Passage { return subject{kind: prose}.passages(text) }

// ToolPassages is [ProsePassages] for the description of each tool of one server.
func ToolPassages(tools []gjson.Result) (passages [][]Passage) {
	for i, context := range toolContexts(tools) {
		passages = append(passages, subject{kind: description, tool: context}.passages(member(tools[i], "description").Str))
	}
	return passages
}

// Passage is the features of a sentence, or of a few in a row, in parts that it shares with the passages around it.
type Passage [][]classifier.Feature

func (s subject) passages(text string) (passages []Passage) {
	var recent []classifier.Sentence // the latest first
	s.read(plain.Normalize(text).Plain, func(sentence *Sentence, _ []match) {
		if !sentence.Continues {
			recent = nil
		}
		latest := classifier.Sentence{Features: slices.Clone(sentence.Features), Concepts: slices.Clone(sentence.Concepts)}
		recent = slices.Insert(recent[:min(len(recent), longestPassage-1)], 0, latest)
		var concepts classifier.Passage
		var parts Passage
		for _, earlier := range recent {
			parts = append(slices.Clip(parts), earlier.Features, concepts.Extend(nil, earlier.Concepts))
			passages = append(passages, parts)
		}
	})
	return passages
}
