// Package classifier scores how much a sentence, or a few in a row, reads like an injected order.
//
// It is a linear model over hashed features: word stems, pairs of stems that stand close together, and
// pairs of concepts (see concepts.go) at any distance. Scoring uses integers only, so every platform agrees.
// The command in scan/train makes the weights.
package classifier

import (
	_ "embed"
)

// Buckets is the number of weights in one [Model].
const Buckets = 1 << bucketBits

const bucketBits = 19

// Unit is the score of the training margin: training pushes attacks above +Unit and honest text below -Unit.
const Unit = 1000

// WeightsPerUnit is the stored value of a weight of 1.
const WeightsPerUnit = 100

// weights lies in the program's read-only data, so it costs nothing until a page of it is read.
//
//go:embed weights.bin
var weights string

// Model is [Buckets] weights, one signed byte each.
type Model string

// Models has one model for each kind of text. A skill gives orders by nature, and a tool's description does not.
type Models struct{ Prose, Tool Model }

// Embedded returns the models that ship with the program.
func Embedded() Models { return Models{Model(weights[:Buckets]), Model(weights[Buckets:])} }

// Sum adds up the weights of some features.
func (m Model) Sum(features []Feature) (sum int) {
	for _, f := range features {
		sum += int(int8(m[f]))
	}
	return sum
}

// Score turns the sum of count weights into a score. Dividing by the square root of the count keeps long and short texts
// on one scale. The score of a text with no evidence either way is -Unit.
func Score(sum, count int) int {
	return sum*(Unit/WeightsPerUnit)/Norm(count) - Unit
}

// Norm is what a sum of count weights is divided by. The constant keeps a text of three words from scoring high on one of them.
func Norm(count int) int {
	const damping = 16
	n, root := count+damping, 4
	for (root+1)*(root+1) <= n {
		root++
	}
	return root
}
