package shell

import (
	"io"
	"runtime"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// The parser and syntax.Walk both recurse with no limit of their own, so a hostile script could exhaust the stack.
const (
	// maxFrames lets the parser through some hundreds of levels of syntax.
	maxFrames = 3000
	// maxTreeDepth lets a chain of 10,000 commands through.
	maxTreeDepth = 20_100
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.KeepComments(true)) }}

// parseSyntax gives the statements up to the first error, which may be ErrTooDeep.
func parseSyntax(text string, dialect syntax.LangVariant) (*syntax.File, error) {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(dialect)(parser)
	reader := &stackBoundReader{text: *strings.NewReader(text)}
	file, err := parser.Parse(reader, "")
	if reader.tooDeep {
		err = ErrTooDeep
	}
	return file, err
}

// stackBoundReader ends the input when the parser, which reads a kilobyte at a time, has gone too deep.
type stackBoundReader struct {
	text    strings.Reader
	tooDeep bool
}

func (r *stackBoundReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if r.text.Len() > 0 && int64(r.text.Len()) < r.text.Size() && runtime.Callers(maxFrames, frame[:]) > 0 {
		r.tooDeep = true
		return 0, io.ErrUnexpectedEOF
	}
	return r.text.Read(p)
}

// Inspect visits each node of a script's syntax, up to the first syntax error. It returns that error, or ErrTooDeep if nodes were left out.
func Inspect(text string, visit func(syntax.Node)) error {
	file, err := parseSyntax(text, syntax.LangBash)
	if !inspect(file, visit) {
		return ErrTooDeep
	}
	return err
}

// inspect visits the nodes that are not too deep, and reports whether those were all.
// A chain such as a|b|c is parsed in a loop, yet each of its links is a level of the tree.
func inspect(root syntax.Node, visit func(syntax.Node)) (whole bool) {
	depth, whole := 0, true
	syntax.Walk(root, func(node syntax.Node) bool {
		switch {
		case node == nil:
			depth--
		case depth >= maxTreeDepth:
			whole = false
		default:
			visit(node)
			depth++
			return true
		}
		return false
	})
	return whole
}
