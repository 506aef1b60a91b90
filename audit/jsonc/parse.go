// Package jsonc reads JSON as OpenCode reads its config: with comments, trailing commas, a BOM,
// repeated keys, and {env:} and {file:} references that stand where JSON would not allow them.
package jsonc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

const (
	// MaxSize is the largest config that is read.
	MaxSize = 16 << 20
	// MaxNesting is the deepest that arrays and objects may nest.
	MaxNesting = 256
	// MaxValues is the most values in one file. Each takes some hundred bytes once it is parsed.
	MaxValues = 250_000
)

// Document is a parsed file.
type Document struct {
	// Root is an empty object for a file that holds only comments and white space.
	Root *Value
	text []byte
	refs []span
	// lineEnds is worked out when a line is first asked for.
	lineEnds func() []int
}

// SyntaxError says where a file stops being JSON. It holds none of the text, which may have a secret in it.
type SyntaxError struct {
	Line, Column int
	Reason       string
	// Limit says that the file may be valid, but passes a limit.
	Limit bool
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Reason) }

// span is a reference in the text.
type span struct {
	start, end int
	inString   bool
}

// Parse reads a document. Any error is a *SyntaxError.
func Parse(text []byte) (*Document, error) { return parse(text, findReferences(string(text))) }

// ParseWithoutReferences is Parse for another program's file, in which "{env:" is only text.
func ParseWithoutReferences(text []byte) (*Document, error) { return parse(text, nil) }

// NewDocument is for values that were read from a text of another format.
func NewDocument(text []byte, root *Value) *Document {
	d := &Document{Root: root, text: text}
	d.lineEnds = sync.OnceValue(d.findLineEnds)
	return d
}

func parse(text []byte, refs []span) (*Document, error) {
	d := NewDocument(text, nil)
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) ||
		bytes.IndexByte(text[:min(2, len(text))], 0) >= 0 {
		return nil, d.errorAt(0, "the file is UTF-16; save it as UTF-8")
	}
	plain, err := d.blank(refs)
	if err != nil {
		return nil, err
	}
	if len(bytes.Trim(plain, " \t\r\n")) == 0 {
		d.Root = &Value{Kind: Object}
		return d, nil
	}
	parsed, err := hujson.Parse(plain)
	if err != nil {
		return nil, d.explain(plain, err)
	}
	d.Root = d.convert(&parsed)
	return d, nil
}

// ParseObject is Parse for a file whose root must be an object.
func ParseObject(text []byte) (*Document, error) {
	d, err := Parse(text)
	if err == nil && !d.Root.Is(Object) {
		return nil, d.errorAt(d.Root.Start, "the file must hold one JSON object")
	}
	return d, err
}

// Standardize turns comments and trailing commas into spaces, so that every offset stays.
// Text that does not parse comes back as it is.
func Standardize(text string) string {
	if json.Valid([]byte(text)) {
		return text
	}
	// Parse bounds the nesting, which hujson does not.
	if _, err := Parse([]byte(text)); err != nil {
		return text
	}
	standard, _ := hujson.Standardize([]byte(text)) // it returns its input with an error
	return string(standard)
}

// blank returns a copy of the text, with the same offsets, in which the BOM and the comments are spaces and
// each reference is a harmless string. hujson would not end a comment at a lone CR, and so would hide keys.
func (d *Document) blank(refs []span) ([]byte, error) {
	plain := bytes.Clone(d.text)
	overwrite := func(start, end int, with byte) {
		for i := start; i < end; i++ {
			plain[i] = with
		}
	}
	if bytes.HasPrefix(plain, []byte("\ufeff")) {
		overwrite(0, len("\ufeff"), ' ')
	}
	depth, values, inString := 0, 0, false
	for i := 0; i < len(plain); i++ {
		for len(refs) > 0 && refs[0].start < i {
			refs = refs[1:]
		}
		switch c, rest := plain[i], plain[i:]; {
		case len(refs) > 0 && refs[0].start == i:
			ref := span{i, refs[0].end, inString}
			d.refs = append(d.refs, ref)
			overwrite(ref.start, ref.end, '_')
			i = ref.end - 1
			if !inString {
				plain[ref.start], plain[i] = '"', '"'
			}
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case bytes.HasPrefix(rest, []byte("//")):
			length := bytes.IndexAny(rest, "\r\n")
			if length < 0 {
				length = len(rest)
			}
			overwrite(i, i+length, ' ')
			i += length
		case bytes.HasPrefix(rest, []byte("/*")):
			length := bytes.Index(rest[2:], []byte("*/"))
			if length < 0 {
				return nil, d.errorAt(i, "this comment is never closed")
			}
			overwrite(i, i+length+4, ' ')
			i += length + 3
		case c == '{' || c == '[' || c == ',':
			if c != ',' {
				depth++
			}
			if values++; depth > MaxNesting {
				return nil, d.limitAt(i, fmt.Sprintf("the JSON nests deeper than the limit of %d", MaxNesting))
			} else if values > MaxValues {
				return nil, d.limitAt(i, "the JSON has more values than the limit of 250,000; move the data out of this file")
			}
		case c == '}' || c == ']':
			depth--
		}
	}
	return plain, nil
}

// explain takes only the place from hujson's message, which quotes the text.
func (d *Document) explain(plain []byte, err error) error {
	line, column, offset := 1, 1, 0
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	for ; line > 1; line-- {
		offset += bytes.IndexByte(plain[offset:], '\n') + 1
	}
	offset = min(offset+column-1, len(plain))
	reason := "not valid JSON"
	switch r, _ := utf8.DecodeRune(plain[offset:]); {
	case offset == len(plain):
		reason = "the file ends before its JSON does"
	case bytes.HasPrefix(plain[offset:], []byte("<<<<<<<")):
		reason = "a merge conflict is not resolved"
	case strings.ContainsRune("'‘’“”", r):
		reason += ": strings take straight double quotes"
	case r == '\u00a0':
		reason += ": this is a no-break space"
	case slices.ContainsFunc(d.refs, func(ref span) bool { return !ref.inString && ref.start <= offset && offset <= ref.end+1 }):
		reason = "a reference outside quotes must be a whole value, or it could add keys"
	}
	return d.errorAt(offset, reason)
}

func (d *Document) errorAt(offset int, reason string) *SyntaxError {
	line, column := d.Position(offset)
	return &SyntaxError{Line: line, Column: column, Reason: reason}
}

func (d *Document) limitAt(offset int, reason string) *SyntaxError {
	err := d.errorAt(offset, reason)
	err.Limit = true
	return err
}

// Position gives the line and the column, in characters, of an offset. Both count from 1.
func (d *Document) Position(offset int) (line, column int) {
	line, start := d.Line(offset), 0
	if line > 1 {
		start = d.lineEnds()[line-2] + 1
	}
	return line, 1 + utf8.RuneCount(bytes.TrimPrefix(d.text[start:offset], []byte("\ufeff")))
}

// Line is the line of an offset.
func (d *Document) Line(offset int) int {
	before, _ := slices.BinarySearch(d.lineEnds(), offset)
	return before + 1
}

func (d *Document) findLineEnds() (ends []int) {
	for i, c := range d.text {
		if c == '\n' || c == '\r' && !bytes.HasPrefix(d.text[i:], []byte("\r\n")) {
			ends = append(ends, i)
		}
	}
	return ends
}

func (d *Document) convert(node *hujson.Value) *Value {
	v := &Value{Start: node.StartOffset, End: node.EndOffset}
	switch parsed := node.Value.(type) {
	case *hujson.Object:
		v.Kind, v.written = Object, len(parsed.Members)
		places := make(map[string]int, len(parsed.Members))
		for i := range parsed.Members {
			key := d.convert(&parsed.Members[i].Name)
			member := Member{key.Text, key.Start, d.convert(&parsed.Members[i].Value)}
			if place, repeated := places[member.Key]; repeated {
				v.Members[place] = member
			} else {
				places[member.Key] = len(v.Members)
				v.Members = append(v.Members, member)
			}
		}
	case *hujson.Array:
		v.Kind = Array
		for i := range parsed.Elements {
			v.Items = append(v.Items, d.convert(&parsed.Elements[i]))
		}
	default:
		v.Text = string(d.text[v.Start:v.End])
		switch v.Text[0] {
		case '"':
			v.Kind, v.Text = String, d.unquote(v.Start+1, v.End-1)
		case '{':
			v.Kind = Bare
		case 't', 'f':
			v.Kind = Bool
		case 'n':
			v.Kind = Null
		default:
			v.Kind = Number
		}
	}
	return v
}

// unquote decodes a string around its references, which OpenCode takes as written.
func (d *Document) unquote(start, end int) string {
	var text strings.Builder
	first, _ := slices.BinarySearchFunc(d.refs, start, func(ref span, start int) int { return ref.start - start })
	for _, ref := range d.refs[first:] {
		if ref.start >= end {
			break
		}
		text.WriteString(decode(string(d.text[start:ref.start])))
		text.Write(d.text[ref.start:ref.end])
		start = ref.end
	}
	return text.String() + decode(string(d.text[start:end]))
}

// decode reads the inside of a JSON string. What is not one comes back unchanged.
func decode(inside string) string {
	if strings.Contains(inside, `\`) || !utf8.ValidString(inside) {
		_ = json.Unmarshal([]byte(`"`+inside+`"`), &inside)
	}
	return inside
}
