// Package shellsyntax keeps hostile scripts from exhausting the stack in the shell parser and its walker,
// which both recurse without a limit of their own.
package shellsyntax

import (
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxFrames lets the parser through some hundreds of levels of syntax.
	maxFrames = 3000
	// maxTreeDepth lets a chain of 10,000 commands through.
	maxTreeDepth = 20_100
)

// Reader ends the input when the parser, which reads a kilobyte at a time, has gone too deep.
type Reader struct {
	text strings.Reader
	// TooDeep says that it did.
	TooDeep bool
}

// NewReader reads text for a parser.
func NewReader(text string) *Reader { return &Reader{text: *strings.NewReader(text)} }

func (r *Reader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if r.text.Len() > 0 && int64(r.text.Len()) < r.text.Size() && runtime.Callers(maxFrames, frame[:]) > 0 {
		r.TooDeep = true
		return 0, io.ErrUnexpectedEOF
	}
	return r.text.Read(p)
}

// Walk is syntax.Walk over the nodes that are not too deep, and reports whether those were all.
// A chain such as a|b|c is parsed in a loop, yet each of its links is a level of the tree.
func Walk(root syntax.Node, visit func(syntax.Node) bool) (whole bool) {
	depth, whole := 0, true
	syntax.Walk(root, func(node syntax.Node) bool {
		switch {
		case node == nil:
			depth--
		case depth >= maxTreeDepth:
			whole = false
		case visit(node):
			depth++
			return true
		}
		return false
	})
	return whole
}
