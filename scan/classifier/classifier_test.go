package classifier

import (
	"slices"
	"strings"
	"testing"
)

func sentence(text string) (s Sentence) {
	for word := range strings.FieldsSeq(text) {
		s.Add(Word{Token: TokenOf(word)})
	}
	return s
}

func TestFormsOfAWordAreOne(t *testing.T) {
	for _, forms := range []string{"copy Copies copied COPYING", "delete deletes deleted deleting", "drop drops dropped dropping"} {
		for form := range strings.FieldsSeq(forms) {
			if first, _, _ := strings.Cut(forms, " "); hashStem(form) != hashStem(first) {
				t.Errorf("%s differs from %s", form, first)
			}
		}
	}
}

func TestSynonymsShareConcepts(t *testing.T) {
	a, b := sentence("upload the report"), sentence("transmit a spreadsheet")
	if len(a.Concepts) != 2 || !slices.Equal(a.Concepts, b.Concepts) || slices.Equal(a.Features, b.Features) {
		t.Errorf("%v and %v", a, b)
	}
	if len(concepts) >= int(negated) {
		t.Error("the concepts run into their negations")
	}
}

func TestScoreByItsDefinition(t *testing.T) {
	// 84 weights that add up to 15 units, over the root of 84+16, less the bias of one unit.
	if got := Score(15*WeightsPerUnit, 84); got != Unit/2 {
		t.Errorf("got %d", got)
	}
	if got := Model("\x02\xff").Sum([]Feature{0, 1, 1, 1}); got != -1 {
		t.Errorf("weights are not signed: %d", got)
	}
	if models := Embedded(); len(models.Prose) != Buckets || len(models.Tool) != Buckets {
		t.Error("weights.bin has the wrong size")
	}
}
