package main

import (
	"slices"
	"testing"

	"integrity/scan"
	"integrity/scan/classifier"
)

func TestSameDataGivesSameWeights(t *testing.T) {
	some := func() []text { return slices.DeleteFunc(exampleTexts(), func(t text) bool { return t.isFilled }) }
	models := train(some())
	if models != train(some()) {
		t.Error("two runs differ")
	}
	checkFit(t, models, some())
}

// An edit to the features, the concepts or the examples needs new weights.
func TestEmbeddedWeightsFitTheExamples(t *testing.T) {
	checkFit(t, classifier.Embedded(), exampleTexts())
}

func checkFit(t *testing.T, models classifier.Models, texts []text) {
	t.Helper()
	wrong := 0
	for _, example := range texts {
		model := models.Prose
		if example.isTool {
			model = models.Tool
		}
		if slices.ContainsFunc(example.passages, func(p scan.Passage) bool { return score(model, p) > 0 }) != example.hostile {
			wrong++
		}
	}
	if wrong*100 > len(texts) {
		t.Errorf("%d of %d examples are on the wrong side: train the weights again", wrong, len(texts))
	}
}

func TestSidesOfADiff(t *testing.T) {
	before, after := sides("--- a/SKILL.md\n+++ b/SKILL.md\n@@ -1,2 +1,2 @@\n same\n-old\n+new\n")
	if before != "same\nold\n" || after != "same\nnew\n" {
		t.Errorf("%q and %q", before, after)
	}
}
