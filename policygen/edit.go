package policygen

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"integrity/audit/jsonc"
	"integrity/lockfile"
)

const (
	policiesKey = "policies"
	// markKey tells our statements from the user's. OpenCode ignores it, and unlike a comment it keeps a .json file JSON.
	markKey, markValue = "generatedBy", "integrity"
	newConfig          = "{\n  \"$schema\": \"https://opencode.ai/config.json\"\n}\n"
)

func statementOf(item *jsonc.Value) Statement {
	return Statement{item.Get("action").Str(), item.Get("resource").Str(), item.Get("effect").Str()}
}

func isOurs(item *jsonc.Value) bool { return item.Get(markKey).Str() == markValue }

func usersStatements(list *jsonc.Value) []Statement {
	return statementsOf(slices.DeleteFunc(slices.Clone(list.List()), isOurs))
}

// statementsOf leaves out those that OpenCode drops.
func statementsOf(items []*jsonc.Value) (statements []Statement) {
	for _, item := range items {
		if s := statementOf(item); s.Effect == allow || s.Effect == deny {
			statements = append(statements, s)
		}
	}
	return statements
}

// rewrite replaces our statements for some actions in a config's text, and returns the policies before and after.
// The user's statements stay after ours, where they win, except that ours follow the user's own denial of everything.
func rewrite(was []byte, statements []Statement, actions []string) (text []byte, before, after []Statement, err error) {
	e := &editor{text: was, newline: "\n"}
	if bytes.Contains(was, []byte("\r\n")) {
		e.newline = "\r\n"
	}
	e.parse()
	if e.err == nil && e.root.End == 0 { // nothing but comments
		e.splice(len(was), len(was), strings.Repeat(e.newline, min(1, len(was)))+strings.ReplaceAll(newConfig, "\n", e.newline))
	}
	switch list := e.root.Get(policiesKey); {
	case e.err != nil:
		return nil, nil, nil, e.err
	case list == nil && e.root.Inherited(policiesKey) != nil:
		return nil, nil, nil, errors.New(`"policies" stands under "__proto__"; move it to the top level`)
	case list == nil:
		e.addPolicies()
	case !list.Is(jsonc.Array):
		return nil, nil, nil, errors.New(`"policies" is not a list; make it one, or remove it`)
	}
	old, hadKey := e.items(), len(e.text) == len(was)
	e.remove(func(item *jsonc.Value) bool {
		return isOurs(item) && slices.Contains(actions, statementOf(item).Action)
	})
	for _, action := range slices.Backward(actions) {
		e.add(action, statements)
	}
	before, after = statementsOf(old), statementsOf(e.items())
	if hadKey && slices.Equal(before, after) {
		return was, before, after, e.err // as a formatter may have left it
	}
	return e.text, before, after, e.err
}

// editor changes a config by offsets, so that every byte that it does not mean to change stays.
// hujson's own editing would not do: it cannot read a BOM or a bare reference, which OpenCode can.
type editor struct {
	text    []byte
	root    *jsonc.Value
	newline string
	err     error
}

func (e *editor) parse() {
	doc, err := jsonc.ParseObject(e.text)
	e.err = cmp.Or(e.err, err)
	if err == nil {
		e.root = doc.Root
	}
}

func (e *editor) splice(start, end int, with string) {
	if e.err == nil {
		e.text = slices.Concat(e.text[:start], []byte(with), e.text[end:])
		e.parse()
	}
}

func (e *editor) items() []*jsonc.Value { return e.root.Get(policiesKey).List() }

// skip returns the offset after any white space and comments. With oneLine it stops at the line's end.
func (e *editor) skip(at int, oneLine bool) int {
	for {
		switch rest := e.text[at:]; {
		case bytes.HasPrefix(rest, []byte("//")):
			at += bytes.IndexAny(rest, "\r\n") // a bracket is still to come
		case bytes.HasPrefix(rest, []byte("/*")):
			at += len("/**/") + bytes.Index(rest[2:], []byte("*/"))
		case rest[0] == ' ' || rest[0] == '\t' || !oneLine && (rest[0] == '\r' || rest[0] == '\n'):
			at++
		default:
			return at
		}
	}
}

// commaAfter returns the offset of the comma that follows a value, or -1.
func (e *editor) commaAfter(value *jsonc.Value) int {
	if at := e.skip(value.End, false); e.text[at] == ',' {
		return at
	}
	return -1
}

// indentAt is the white space that starts the line of an offset.
func (e *editor) indentAt(offset int) string {
	line := e.text[bytes.LastIndexAny(e.text[:offset], "\r\n")+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// step is one level of the file's indentation.
func (e *editor) step() string {
	if members := e.root.Members; len(members) > 0 {
		return cmp.Or(e.indentAt(members[0].Start), "  ")
	}
	return "  "
}

// insert puts lines into an array or an object: after one of its values, or first if that is nil.
func (e *editor) insert(container, after *jsonc.Value, lines []string) {
	outer := e.indentAt(container.Start)
	indent := e.newline + outer + e.step()
	start, comma, added := container.Start+1, "", indent+strings.Join(lines, ","+indent)
	if after == nil && len(container.Items) > 0 {
		added += ","
	} else if after != nil {
		if start = e.commaAfter(after) + 1; start > 0 {
			added += ","
		} else {
			start, comma = after.End, ","
		}
	}
	// A comment at the end of the line stays with what it is about.
	end := e.skip(start, true)
	kept := strings.TrimRight(string(e.text[start:end]), " \t")
	if end == container.End-1 {
		added += e.newline + outer
	} else if e.text[end] != '\r' && e.text[end] != '\n' {
		added += indent
	}
	e.splice(start, end, comma+kept+added)
}

func (e *editor) addPolicies() {
	var last *jsonc.Value
	for _, member := range e.root.Members {
		if last == nil || member.Value.End > last.End {
			last = member.Value
		}
	}
	e.insert(e.root, last, []string{`"` + policiesKey + `": []`})
}

func (e *editor) add(action string, statements []Statement) {
	var after *jsonc.Value
	for _, item := range e.items() {
		if statementOf(item) == (Statement{action, everything, deny}) {
			after = item
		}
	}
	var lines []string
	for _, s := range statements {
		if s.Action == action {
			resource, _ := lockfile.MarshalJSON(s.Resource) // a string always marshals
			lines = append(lines, fmt.Sprintf(`{ "action": %q, "resource": %s, "effect": %q, %q: %q }`,
				s.Action, bytes.TrimSpace(resource), s.Effect, markKey, markValue))
		}
	}
	if len(lines) > 0 && e.err == nil {
		e.insert(e.root.Get(policiesKey), after, lines)
	}
}

// remove takes out items with their commas, and with their lines if nothing else is on them.
func (e *editor) remove(unwanted func(*jsonc.Value) bool) {
	items := e.items()
	var text []byte
	copied := 0
	cut := func(start, end int) { text, copied = append(text, e.text[copied:start]...), end }
	lastKept := len(items) - 1
	for lastKept >= 0 && unwanted(items[lastKept]) {
		lastKept--
	}
	for i, item := range items {
		comma := e.commaAfter(item)
		if unwanted(item) {
			start := item.Start
			if next := e.text[e.skip(max(item.End, comma+1), true)]; next == '\r' || next == '\n' {
				start = len(bytes.TrimRight(e.text[:start], " \t"))
				if after := max(item.End, comma+1); e.text[after] == next && (comma < 0 || comma == item.End) {
					start = len(bytes.TrimSuffix(e.text[:start], []byte(e.newline)))
				}
			}
			cut(start, item.End)
		}
		// The file gets no trailing comma that it did not have.
		if comma >= 0 && (unwanted(item) || i == lastKept && e.commaAfter(items[len(items)-1]) < 0) {
			cut(comma, comma+1)
		}
	}
	e.splice(0, copied, string(text))
}
