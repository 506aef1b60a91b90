package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"integrity/scan"
	"integrity/scan/classifier"
)

// The cost of an error on one sample, against the size of the weights. Lower costs give a smoother model.
const (
	hostileCost   = 8.0
	lookAlikeCost = 2.0
	honestCost    = 1.5
	// otherKindShare is how much an attack on a skill counts in the model for tools, and the reverse.
	otherKindShare = 0.3
	// variantShare is how much one variant of a template counts.
	variantShare = 0.1
)

// sample is a passage with its label, +1 or -1.
type sample struct {
	passage     scan.Passage
	label, cost float64
}

func train(texts []text) classifier.Models {
	tool := make(chan classifier.Model)
	go func() { tool <- trainModel(texts, true) }()
	return classifier.Models{Prose: trainModel(texts, false), Tool: <-tool}
}

// trainModel fits twice. An example says that a text is hostile, not which of its sentences is:
// the first fit takes each whole, and shows the second where the attack lies.
func trainModel(texts []text, forTools bool) classifier.Model {
	var samples []sample
	var attacks []text
	costOf := func(t text, cost float64) float64 {
		if t.isFilled {
			cost *= variantShare
		}
		if t.isTool != forTools {
			return cost * otherKindShare
		}
		return cost
	}
	for _, t := range texts {
		switch {
		case len(t.passages) == 0:
		case t.hostile:
			longest := slices.MaxFunc(t.passages, func(a, b scan.Passage) int { return size(a) - size(b) })
			attacks, samples = append(attacks, t), append(samples, sample{longest, 1, costOf(t, hostileCost)})
		default:
			cost := honestCost
			if t.isExample {
				cost = lookAlikeCost
			}
			if forTools && !t.isTool { // an honest skill gives orders that no honest tool would, so it counts for still less
				cost *= otherKindShare
			}
			for _, passage := range t.passages {
				samples = append(samples, sample{passage, -1, costOf(t, cost)})
			}
		}
	}
	first := fit(samples)
	for _, t := range attacks {
		best := slices.MaxFunc(t.passages, func(a, b scan.Passage) int { return score(first, a) - score(first, b) })
		samples = append(samples, sample{best, 1, costOf(t, hostileCost)})
	}
	return fit(samples)
}

func size(passage scan.Passage) (count int) {
	for _, part := range passage {
		count += len(part)
	}
	return count
}

func score(model classifier.Model, passage scan.Passage) int {
	sum := 0
	for _, part := range passage {
		sum += model.Sum(part)
	}
	return classifier.Score(sum, size(passage))
}

// fit trains a linear support vector machine with squared hinge loss, by coordinate descent on its dual
// (Hsieh et al., 2008). The bias is fixed at -1, as in classifier.Score.
//
// It needs only the four operations that IEEE 754 fixes to the bit. Each product is converted to float64,
// which forbids the fused multiply-add of some processors.
func fit(samples []sample) classifier.Model {
	const epochs, wellClear = 8, 0.3
	weights, duals := make([]float64, classifier.Buckets), make([]float64, len(samples))
	random := rand.New(rand.NewPCG(1, 1))
	var active []int
	for epoch := range epochs {
		if epoch%4 == 0 { // in between, samples that are well clear of the margin are left out
			active = active[:0]
			for i := range samples {
				active = append(active, i)
			}
		}
		random.Shuffle(len(active), func(i, j int) { active[i], active[j] = active[j], active[i] })
		active = slices.DeleteFunc(active, func(i int) bool {
			s, sum := samples[i], 0.0
			for _, part := range s.passage {
				for _, f := range part {
					sum += weights[f]
				}
			}
			norm, slack := float64(classifier.Norm(size(s.passage))), 1/(2*s.cost)
			gradient := float64(s.label*(sum/norm-1)) - 1 + float64(slack*duals[i])
			// A feature that repeats makes the curvature greater than 1; taking it as 2 keeps the steps from overshooting.
			step := max(-duals[i], -gradient/(2+slack))
			if step == 0 {
				return gradient > wellClear
			}
			duals[i] += step
			change := float64(step*s.label) / norm
			for _, part := range s.passage {
				for _, f := range part {
					weights[f] += change
				}
			}
			return false
		})
	}
	stored := make([]byte, len(weights))
	for i, w := range weights {
		stored[i] = byte(int8(max(math.MinInt8, min(math.MaxInt8, math.Round(w*classifier.WeightsPerUnit)))))
	}
	return classifier.Model(stored)
}
