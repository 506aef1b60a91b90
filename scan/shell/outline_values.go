package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// values are the texts that something may stand for. In a list of words, fieldBreak parts them.
type values []string

const (
	// mostValues is how many are told apart. The rest are Unknown.
	mostValues = 64
	// The arguments and pushd's stack are kept as variables that no script can name.
	positional, folderStack = "@", "(pushd)"
	// emptyField keeps a word that is "" among the fields.
	emptyField = "\x03"
)

func union(a, b values) values {
	a = slices.Clip(a)
	for _, value := range b {
		if len(a) >= mostValues {
			value = Unknown
		}
		if !slices.Contains(a, value) {
			a = append(a, value)
		}
	}
	return a
}

func (v values) each(change func(string) string) (changed values) {
	for _, value := range v {
		changed = union(changed, values{change(value)})
	}
	return changed
}

func (v values) only() string {
	if len(v) != 1 {
		return Unknown
	}
	return v[0]
}

func splitFields(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == 0 })
}

// concat gives each text of a followed by each of b.
func (o *outliner) concat(a, b values) (joined values) {
	if a == nil || b == nil {
		return union(a, b)
	}
	if len(a)*len(b) > mostValues && len(b) > 1 {
		b = values{Unknown}
	}
	for _, first := range a {
		for _, second := range b {
			if !o.Spend(len(first)/8 + len(second)) {
				return values{Unknown}
			}
			joined = append(joined, first+second)
		}
	}
	return joined
}

func (o *outliner) get(name string) values {
	if known, ok := o.vars[name]; ok || o.inherited == nil {
		return known
	}
	return o.inherited(name)
}

func (o *outliner) set(name string, to values) {
	if _, noted := o.undo[name]; o.undo != nil && !noted {
		o.undo[name] = o.get(name)
	}
	o.vars[name] = to
}

// scoped runs a part of the script, takes back what it set, and returns that.
func (o *outliner) scoped(part func()) map[string]values {
	outer, changed := o.undo, map[string]values{}
	o.undo = changed
	part()
	for name, before := range changed {
		changed[name], o.vars[name] = o.vars[name], before
	}
	o.undo = outer
	return changed
}

// either runs each branch from the same state, and keeps what any of them leaves. With orNone, it may be that none runs.
func (o *outliner) either(orNone bool, branches ...func() values) (out values) {
	merged, setBy := map[string]values{}, map[string]int{}
	for _, branch := range branches {
		for name, after := range o.scoped(func() { out = union(out, branch()) }) {
			merged[name] = union(merged[name], after)
			setBy[name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		if orNone || setBy[name] < len(branches) {
			merged[name] = union(o.get(name), merged[name])
		}
		o.set(name, merged[name])
	}
	return out
}

// text expands a word that is not split, such as the value of an assignment.
func (o *outliner) text(word *syntax.Word) values {
	if word == nil {
		return values{""}
	}
	return o.parts(word.Parts, unsplit).each(func(text string) string { return strings.ReplaceAll(text, fieldBreak, " ") })
}

// fields expands words to the lists of arguments that they may become.
func (o *outliner) fields(words []*syntax.Word) values {
	var fixed strings.Builder // most words have one value, and a long command is not copied for each
	lists := values{""}
	add := func(word *syntax.Word) {
		expanded := o.parts(word.Parts, bare)
		if len(expanded) == 1 && o.Spend(len(expanded[0])+stepCost/8) {
			fixed.WriteString(fieldBreak + expanded[0])
			return
		}
		lists = o.concat(o.concat(lists, values{fixed.String() + fieldBreak}), expanded)
		fixed.Reset()
	}
	for _, word := range words {
		for _, each := range braces(word) {
			add(each)
		}
	}
	return o.concat(lists, values{fixed.String()})
}

// braces gives the words that a{b,c} stands for.
func braces(word *syntax.Word) (words []*syntax.Word) {
	unknown := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: Unknown}}}
	split := *word
	if count := countBraces(word); count > maxDepth {
		return []*syntax.Word{unknown}
	} else if count == 0 || !syntax.SplitBraces(&split) {
		return []*syntax.Word{word}
	}
	for each, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(words) == mostValues {
			return append(words, unknown)
		}
		words = append(words, each)
	}
	return words
}

// quoting is how the parts of a word stand.
type quoting int

const (
	bare quoting = iota
	// unsplit is bare, but for one text, as in an assignment.
	unsplit
	quoted
)

func (o *outliner) parts(parts []syntax.WordPart, how quoting) values {
	texts := values{""}
	for _, part := range parts {
		var next values
		switch part := part.(type) {
		case *syntax.Lit:
			next = values{unquote(part.Value, how == quoted)}
		case *syntax.SglQuoted:
			if next = (values{part.Value}); part.Dollar {
				next[0], _, _ = strings.Cut(unescape(part.Value), "\x00")
			}
		case *syntax.DblQuoted:
			if next = o.parts(part.Parts, quoted); len(part.Parts) == 0 && how == bare {
				next = values{emptyField}
			}
		default:
			if next = o.expansion(part); how == bare {
				next = next.each(func(text string) string { return strings.Map(blankToBreak, text) })
			}
		}
		texts = o.concat(texts, next)
	}
	return texts
}

func blankToBreak(r rune) rune {
	if r == ' ' || r == '\t' || r == '\n' {
		return 0
	}
	return r
}

// unquote takes out the backslashes that escape. One before a name stays, since on Windows it parts folders.
func unquote(text string, inQuotes bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			if next := text[i+1]; strings.IndexByte("$`\"\\", next) >= 0 || !inQuotes && !isNameByte(next) && next != '.' && next < 0x80 {
				i++
			}
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

func (o *outliner) expansion(part syntax.WordPart) (out values) {
	o.depth++
	defer func(line int) { o.depth, o.line = o.depth-1, line }(o.line)
	if o.depth > maxDepth {
		o.unfollowed(tooDeep)
		return values{Unknown}
	}
	switch part := part.(type) {
	case *syntax.ParamExp:
		out = o.parameter(part)
	case *syntax.CmdSubst:
		o.scoped(func() { out = o.stmts(part.Stmts) })
		out = out.each(func(text string) string { return strings.TrimRight(text, "\n") })
	default:
		o.substitutions(part)
	}
	if out == nil {
		return values{Unknown}
	}
	return out
}

func (o *outliner) parameter(p *syntax.ParamExp) values {
	if p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil {
		o.substitutions(p)
		return nil
	}
	if p.Index != nil {
		o.substitutions(p.Index)
	}
	known := o.variable(p.Param.Value)
	if index, ok := p.Index.(*syntax.Word); ok && known != nil && index.Lit() != "@" && index.Lit() != "*" {
		known = known.each(func(list string) string { return element(list, index.Lit(), 0) })
	}
	if p.Exp == nil {
		return known
	}
	operand := o.text(p.Exp.Word)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		// What the user's own environment may set is not the project's. A branch that was not taken leaves the default.
		known = union(slices.DeleteFunc(slices.Clone(known), func(text string) bool { return text == "" }), operand)
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			o.set(p.Param.Value, known)
		}
		return known
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return union(values{""}, operand)
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return known
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		return known.each(func(text string) string { return o.trim(text, p.Exp.Op, operand.only()) })
	default:
		return nil
	}
}

func (o *outliner) variable(name string) values {
	known := o.get(name)
	switch {
	case name == "*":
		return o.get(positional)
	case name != "0" && strings.Trim(name, "0123456789") == "":
		return o.get(positional).each(func(list string) string { return element(list, name, 1) })
	case name == "BASH_SOURCE" && o.file != "":
		return values{o.file}
	case known != nil:
		return known
	case name == "HOME":
		return values{"~"}
	case name == "SHELL" || name == "BASH":
		return values{"sh"}
	}
	return nil
}

// element picks a word from a list whose first has a given index. An unknown word may be any number of words.
func element(list, index string, first int) string {
	words := splitFields(list)
	n, err := strconv.Atoi(index)
	if n -= first; err != nil || n < 0 || slices.Contains(words[:min(n, len(words))], Unknown) {
		return Unknown
	} else if n >= len(words) {
		return ""
	}
	return words[n]
}

// trim applies ${text%pattern} and the like.
func (o *outliner) trim(text string, op syntax.ParExpOperator, pattern string) string {
	const longestPattern, compileCost = 64, 1024
	if strings.Contains(text+pattern, Unknown) || len(pattern) > longestPattern || !o.Spend(compileCost+len(text)*len(pattern)) {
		return Unknown
	}
	operand := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: pattern}}}
	word := &syntax.Word{Parts: []syntax.WordPart{&syntax.ParamExp{Param: &syntax.Lit{Value: "v"},
		Exp: &syntax.Expansion{Op: op, Word: operand}}}}
	trimmed, err := expand.Literal(&expand.Config{Env: expand.ListEnviron("v=" + text)}, word)
	if err != nil || strings.HasPrefix(text, Root) && trimmed == "" && op == syntax.RemSmallSuffix {
		return Unknown // the name of Root itself differs by machine
	}
	return trimmed
}
