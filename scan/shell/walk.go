package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// walker collects a Script from syntax trees.
type walker struct {
	script *Script
	flow
	// vars, files and outputs hold the text last seen going into a variable, a
	// file or a substitution. Control flow is ignored, so they only ever add
	// Inferred commands and never vouch for a Written one.
	vars, files map[string]string
	outputs     map[syntax.WordPart]string
	work        int
	overLimit   bool
}

// scope is what a node inherits from those around it.
type scope struct {
	text     string     // the source that positions refer to
	stdin    string     // what is piped in, where known
	end      syntax.Pos // of the enclosing substitution
	depth    int
	inLoop   bool
	origin   Origin
	wrapper  *Command
	upstream *Command
	branch   *branch
	process  *Command // the command that started this shell, if it is not the first
	deferred bool     // in a function or a trap
}

// until enters a substitution that ends at a position.
func (in scope) until(end syntax.Pos) scope {
	in.end = end
	return in
}

func (w *walker) opaque(why string) {
	if w.script.Opaque == "" {
		w.script.Opaque = why
	}
}

// spend counts work, and reports whether the walk may go on.
func (w *walker) spend(bytes int) bool {
	if w.work += bytes; w.work > maxWork {
		w.overLimit = true
	}
	return !w.overLimit
}

// descend goes one level deeper, and reports whether the walk may go on.
func (w *walker) descend(in *scope) bool {
	if in.depth++; in.depth > maxDepth {
		w.overLimit = true
	}
	return !w.overLimit
}

func remember[K comparable, V any](known *map[K]V, key K, value V) {
	if *known == nil {
		*known = map[K]V{}
	}
	(*known)[key] = value
}

// stmts, like the other methods that give a string, gives the known output.
func (w *walker) stmts(list []*syntax.Stmt, in scope) string {
	var out strings.Builder
	for _, stmt := range list {
		if stmt.Background {
			out.WriteString(w.stage(stmt, in))
		} else {
			out.WriteString(w.stmt(stmt, in))
		}
	}
	return out.String()
}

// stage walks a statement of a pipeline or in the background.
func (w *walker) stage(stmt *syntax.Stmt, in scope) string {
	return w.apart(in, func(in scope) string { return w.stmt(stmt, in) })
}

func (w *walker) subshell(list []*syntax.Stmt, end syntax.Pos, in scope) string {
	return w.apart(in.until(end), func(in scope) string { return w.stmts(list, in) })
}

func (w *walker) stmt(stmt *syntax.Stmt, in scope) (out string) {
	if !w.descend(&in) {
		return ""
	}
	redirects := w.redirects(stmt.Redirs, &in)
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		out = w.call(cmd, redirects, in)
	case *syntax.BinaryCmd:
		out = w.chain(cmd, in)
	case *syntax.Subshell:
		out = w.subshell(cmd.Stmts, in.end, in)
	case *syntax.Block:
		out = w.stmts(cmd.Stmts, in)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			w.perhaps(in, func(in scope) {
				w.stmts(cmd.Cond, in)
				w.stmts(cmd.Then, in)
			})
		}
	case *syntax.DeclClause:
		words := Literals(append([]string{cmd.Variant.Value}, w.assigns(cmd.Args, in)...))
		if slices.ContainsFunc(words, func(word Word) bool { return word.Text[:min(1, len(word.Text))] == "-" }) {
			w.unbindAll(cmd.Args) // An attribute such as -n changes what a value means.
		}
		w.opaque("it sets a variable")
		w.run(&Command{Words: words}, in)
	default:
		w.compound(cmd, in)
	}
	for _, r := range redirects {
		if r.Writes && out != "" {
			name := path.Clean(r.Target.Text)
			if w.spend(len(w.files[name])) {
				remember(&w.files, name, w.files[name]+out)
			}
		}
	}
	w.spend(len(out))
	return out
}

// chain walks a && b | c in a loop: its tree is as deep as the chain is long.
func (w *walker) chain(last *syntax.BinaryCmd, in scope) string {
	links := []*syntax.BinaryCmd{last}
	for {
		inner, ok := last.X.Cmd.(*syntax.BinaryCmd)
		if !ok || len(last.X.Redirs) > 0 {
			break
		}
		links, last = append(links, inner), inner
	}
	var earlier strings.Builder
	var out string
	isPipe := func(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }
	// stopped are the folders in which the chain may have stopped short, and rest is the branch of what follows an &&.
	start, stopped, previous, rest := w.folders, []*Folder(nil), last.X, in
	rest.branch = &branch{}
	if isPipe(last) {
		out = w.stage(last.X, in)
	} else {
		out = w.stmt(last.X, in)
	}
	for _, link := range slices.Backward(links) {
		if isPipe(link) {
			piped := in
			if piped.stdin = out; len(w.script.Commands) > 0 {
				piped.upstream = w.script.Commands[len(w.script.Commands)-1]
			}
			out, previous = w.stage(link.Y, piped), &syntax.Stmt{}
			continue
		}
		earlier.WriteString(out)
		succeeded := w.succeeded(previous)
		if link.Op == syntax.AndStmt {
			if !slices.Equal(w.folders, succeeded) || len(stopped) == 0 {
				stopped = append(stopped, w.folders...)
			}
			w.folders = succeeded
			out, previous = w.stmt(link.Y, rest), link.Y
			continue
		}
		rest.branch.ended = true
		w.mayBeIn(slices.Concat(start, stopped)...)
		w.perhaps(in, func(in scope) { out = w.stmt(link.Y, in) })
		if rest.branch, stopped, previous = (&branch{}), nil, (&syntax.Stmt{}); exits(link.Y) {
			w.folders = succeeded
		}
	}
	rest.branch.ended = true
	w.mayBeIn(stopped...)
	return earlier.String() + out
}

func (w *walker) compound(cmd syntax.Command, in scope) {
	switch cmd := cmd.(type) {
	case *syntax.WhileClause:
		in.inLoop = true
	case *syntax.ForClause:
		in.inLoop = true
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			name := loop.Name.Value
			w.script.Assigned = append(w.script.Assigned, name)
			w.unbind(name)
			// zsh ties path, cdpath and fpath to their capitals.
			if name != strings.ToLower(name) || slices.Contains([]string{"path", "cdpath", "fpath"}, name) ||
				strings.HasSuffix(name, "_proxy") {
				w.opaque("it sets a variable")
			}
			if len(loop.Items) > 0 {
				remember(&w.likely, name, w.word(loop.Items[0], in))
				remember(&w.vars, name, w.likely[name].Text)
			}
		}
	case *syntax.CaseClause:
		w.nested(cmd.Word, in)
		for _, item := range cmd.Items {
			w.perhaps(in, func(in scope) { w.nested(item, in) })
		}
		return
	case *syntax.TimeClause:
	case *syntax.FuncDecl:
		w.opaque("it defines a function")
		w.later(in, func(in scope) { w.nested(cmd, in) })
		return
	default:
		w.opaque("it evaluates an expression")
	}
	w.loop(in, func(in scope) { w.nested(cmd, in) })
}

// nested walks the statements and substitutions anywhere under node.
func (w *walker) nested(node syntax.Node, in scope) {
	level := 0
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil:
			level--
			return true
		case *syntax.Stmt:
			w.stmt(n, in)
			return false
		case *syntax.CmdSubst:
			remember(&w.outputs, syntax.WordPart(n), w.subshell(n.Stmts, n.Right, in))
			return false
		case *syntax.ProcSubst:
			out := w.subshell(n.Stmts, n.Rparen, in)
			remember(&w.files, in.sourceOf(n), out)
			return false
		case *syntax.ExtGlob:
			// The parser keeps such a pattern as text, where bash expands it and zsh may run it.
			w.opaque("it uses an extended pattern")
			if strings.ContainsAny(n.Pattern.Value, "$`<>") {
				w.splitAtOperators(n.Pattern.Value, in)
			}
		case *syntax.ParamExp:
			if evaluates(n) {
				w.opaque("it evaluates a variable")
			}
			if source := in.sourceOf(n); !n.Short && w.spend(len(source)) && strings.Contains(source, "(") &&
				strings.ContainsAny(source, "<>") {
				// The parser keeps the <(...) of ${a:-<(...)} as text.
				w.opaque("it may run a command inside an expansion")
				w.splitAtOperators(source, in)
			}
		case *syntax.ArithmExp, *syntax.CStyleLoop:
			// A variable's value is evaluated in turn, and can hold a substitution.
			if source := in.sourceOf(n); strings.Trim(source[min(1, len(source)):], "0123456789+-*/%()[] ") != "" {
				w.opaque("it evaluates a variable")
			}
		}
		if level++; level > 4*maxDepth {
			w.overLimit = true
		}
		return !w.overLimit
	})
}

// evaluates reports whether an expansion can assign, or treat a value as code.
func evaluates(p *syntax.ParamExp) bool {
	return p.Excl || p.Index != nil || p.Slice != nil ||
		p.Exp != nil && (p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull || p.Exp.Op == syntax.OtherParamOps)
}

func (in scope) sourceOf(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(in.text))
	return in.text[min(int(node.Pos().Offset()), end):end]
}

// redirects records the redirections to files, and sets the known input.
func (w *walker) redirects(list []*syntax.Redirect, in *scope) []Redirect {
	var files []Redirect
	for _, r := range list {
		if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
			w.opaque("it sets a variable")
		}
		w.nested(r.Word, *in)
		target := w.word(r.Word, *in)
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			if r.Hdoc != nil {
				if in.end.IsValid() && r.Hdoc.Pos().After(in.end) {
					// To bash, this body may be more commands.
					w.opaque("a here-document outlasts its substitution")
					w.splitAtOperators(in.sourceOf(r.Hdoc), *in)
				}
				w.nested(r.Hdoc, *in)
				in.stdin = w.hereDocument(r, *in)
			}
			continue
		case syntax.WordHdoc:
			in.stdin = w.filledIn(r.Word, *in) + "\n"
			continue
		case syntax.DplIn, syntax.DplOut:
			if !target.Computed && strings.Trim(strings.TrimSuffix(target.Text, "-"), "0123456789") == "" {
				continue
			}
		case syntax.RdrIn:
			in.stdin = w.files[path.Clean(target.Text)]
		}
		filled := target
		if target.Computed {
			filled, _ = w.filled(r.Word, *in)
		}
		files = append(files, Redirect{
			Operator: r.Op.String(), Target: target, Writes: r.Op != syntax.RdrIn && r.Op != syntax.DplIn, Folders: w.folders, Filled: filled,
		})
	}
	w.script.Redirects = append(w.script.Redirects, files...)
	return files
}

// assigns records assignments, and gives them as text.
func (w *walker) assigns(list []*syntax.Assign, in scope) []string {
	var texts []string
	for _, a := range list {
		w.nested(a, in)
		texts = append(texts, in.sourceOf(a))
		if a.Name == nil || a.Naked {
			continue
		}
		name, value := a.Name.Value, ""
		if a.Append {
			value = w.vars[name]
		}
		word, certain := Word{}, false
		if a.Value != nil {
			word, certain = w.filled(a.Value, in)
			value += word.Text
		} else if a.Array != nil {
			for _, element := range a.Array.Elems {
				if element.Value != nil && w.spend(len(value)) {
					value += w.filledIn(element.Value, in) + " "
				}
			}
		}
		w.spend(len(value))
		w.script.Assigned = append(w.script.Assigned, name)
		remember(&w.vars, name, value)
		if w.bind(name, word, in); !certain || a.Append || a.Index != nil {
			w.unbind(name)
		}
	}
	return texts
}

func (w *walker) unbindAll(list []*syntax.Assign) {
	for _, a := range list {
		if a.Name != nil {
			w.unbind(a.Name.Value)
		}
	}
}

func (w *walker) call(call *syntax.CallExpr, redirects []Redirect, in scope) string {
	assigns := w.assigns(call.Assigns, in)
	if len(call.Args) == 0 {
		w.opaque("it sets a variable")
		return ""
	}
	w.unbindAll(call.Assigns) // A prefix is not seen by the command's own arguments.
	words := make([]Word, 0, len(call.Args))
	for _, arg := range call.Args {
		if _, plain := arg.Parts[0].(*syntax.Lit); !plain || len(arg.Parts) > 1 {
			w.nested(arg, in)
		}
		words = w.appendBraced(words, arg, in)
	}
	line, before := int(call.Pos().Line()), w.folders
	written := &Command{
		Assigns: assigns, Words: words, Redirects: redirects, Line: line, Start: int(call.Pos().Offset()), End: int(call.End().Offset()),
	}
	out := w.run(written, in)
	if !slices.ContainsFunc(words, func(word Word) bool { return word.Computed }) {
		return out
	}
	var filled []Word
	settled := true
	for _, arg := range call.Args {
		s := expander{walker: w, in: in, fill: true, blank: len(filled) == 0}
		filled = append(filled, s.fields(arg)...)
		settled = settled && !s.guessed
		for _, used := range s.used {
			if in.inLoop || in.deferred {
				used.repeated = append(used.repeated, written)
			}
		}
	}
	if slices.EqualFunc(words, filled, func(a, b Word) bool { return a.Text == b.Text }) {
		return out
	}
	in.origin = max(in.origin, Inferred)
	written.Settled = settled
	unfilled := w.folders
	w.folders = before
	out = w.run(&Command{Words: filled, Redirects: redirects, Line: line}, in)
	if !settled {
		w.mayBeIn(unfilled...)
	}
	return out
}
