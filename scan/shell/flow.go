package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// This file follows the two things that a command inherits from those before it: its folder and its variables.

const (
	// maxFolders and maxMoves bound the folders and the changes of folder that are followed.
	maxFolders = 16
	maxMoves   = 64
	// TemporaryName stands for the path that mktemp prints.
	TemporaryName = "/tmp/tmp.XXXXXXXXXX"
)

// Folder is where a command may run: the folder To, as seen from another. nil is where the command line starts.
type Folder struct {
	From *Folder
	// To is Computed where the text does not tell.
	To Word
	// Checked says that the command runs only if the change succeeded, as after "cd x &&".
	Checked bool
}

// flow is the walker's knowledge at one point of the script.
type flow struct {
	folders []*Folder
	moves   int
	// bindings are the variables whose value is certain for as long as their branch lasts.
	bindings map[string]*binding
	// likely holds the word that each variable was last seen to get, certain or not.
	likely map[string]Word
	// unstable are the variables that a function or a trap sets, at a time that the text does not tell.
	unstable map[string]bool
}

type binding struct {
	value   Word
	branch  *branch
	process *Command
	// repeated are the commands that used the value and may run again after it has changed.
	repeated []*Command
}

// branch is a part of the script that may not run, or whose variables end with it. nil is the whole script.
type branch struct{ ended bool }

func unknownFolder() *Folder { return &Folder{To: Word{Text: "$OLDPWD", Computed: true}} }

// mayBeIn adds to the folders in which the next command may run.
func (w *walker) mayBeIn(folders ...*Folder) {
	for _, folder := range folders {
		if !slices.Contains(w.folders, folder) {
			w.folders = append(slices.Clip(w.folders), folder)
		}
	}
	if len(w.folders) > maxFolders {
		w.folders = []*Folder{unknownFolder()}
	}
}

// perhaps walks a part that may not run.
func (w *walker) perhaps(in scope, walk func(scope)) {
	before := w.folders
	in.branch = &branch{}
	walk(in)
	in.branch.ended = true
	w.mayBeIn(before...)
}

// apart walks a part that runs in a process of its own.
func (w *walker) apart(in scope, walk func(scope) string) string {
	before := w.folders
	in.branch = &branch{}
	out := walk(in)
	in.branch.ended, w.folders = true, before
	return out
}

// later walks the body of a function or a trap.
func (w *walker) later(in scope, walk func(scope)) {
	moves := w.moves
	in.deferred = true
	w.apart(in, func(in scope) string {
		w.mayBeIn(unknownFolder())
		walk(in)
		return ""
	})
	if w.moves != moves {
		w.moves = maxMoves
		w.mayBeIn(unknownFolder())
	}
}

// loop walks a loop, whose next round starts in the folder where the last one ended.
func (w *walker) loop(in scope, walk func(scope)) {
	before, first := w.folders, len(w.script.Commands)
	w.perhaps(in, walk)
	if len(w.folders) != len(before) {
		for _, c := range w.script.Commands[first:] {
			c.Folders = append(slices.Clip(c.Folders), unknownFolder())
		}
	}
}

// follow notes what a builtin does to the folder and to variables.
func (w *walker) follow(c *Command) {
	switch c.Name {
	case "cd", "pushd", "popd":
		w.changeFolder(c)
	case "read", "unset", "printf", "mapfile", "readarray", "getopts", "let":
		if c.Name != "printf" || len(c.Args()) > 0 && strings.HasPrefix(c.Args()[0].Text, "-v") {
			for _, arg := range c.Args() {
				name, _, _ := strings.Cut(strings.TrimPrefix(arg.Text, "-v"), "=")
				w.unbind(name)
			}
		}
	case "source", ".", "eval":
		if c.Name != "eval" || slices.ContainsFunc(c.Args(), func(word Word) bool { return word.Computed }) {
			for name := range w.bindings {
				w.unbind(name)
			}
			w.mayBeIn(unknownFolder())
		}
	}
}

func (w *walker) changeFolder(c *Command) {
	to := c.Destinations()
	if c.Name == "cd" && len(to) == 0 {
		to = []Word{{Text: "~", Base: "HOME"}}
	}
	if w.moves++; w.moves > maxMoves || len(to) != 1 || to[0].Text == "-" || strings.HasPrefix(to[0].Text, "+") ||
		c.Name == "pushd" && len(c.Args()) > 1 {
		w.folders = []*Folder{unknownFolder()}
		return
	}
	moved := make([]*Folder, len(w.folders))
	for i, from := range w.folders {
		moved[i] = &Folder{From: from, To: to[0]}
	}
	w.folders = moved
}

// succeeded gives the folders that hold if stmt, which was just walked, exited 0.
func (w *walker) succeeded(stmt *syntax.Stmt) []*Folder {
	if name := programOf(stmt); stmt.Negated || name != "cd" && name != "pushd" {
		return w.folders
	}
	checked := slices.Clone(w.folders)
	for i, folder := range checked {
		if folder != nil {
			checked[i] = &Folder{From: folder.From, To: folder.To, Checked: true}
		}
	}
	return checked
}

func programOf(stmt *syntax.Stmt) string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

// exits reports whether stmt ends the script.
func exits(stmt *syntax.Stmt) bool {
	if block, ok := stmt.Cmd.(*syntax.Block); ok && len(block.Stmts) > 0 {
		stmt = block.Stmts[len(block.Stmts)-1]
	}
	return programOf(stmt) == "exit"
}

// bind notes a plain assignment.
func (w *walker) bind(name string, value Word, in scope) {
	if w.unbind(name); in.deferred {
		remember(&w.unstable, name, true)
	}
	remember(&w.likely, name, value)
	remember(&w.bindings, name, &binding{value: value, branch: in.branch, process: in.process})
}

func (w *walker) unbind(name string) {
	if old := w.bindings[name]; old != nil {
		for _, c := range old.repeated {
			c.Settled = false
		}
		delete(w.bindings, name)
	}
}

// bound gives the binding that an expansion is sure to stand for, or nil.
func (w *walker) bound(part syntax.WordPart, in scope) *binding {
	switch part := part.(type) {
	case *syntax.CmdSubst:
		if len(part.Stmts) == 1 && makesTemporary(part.Stmts[0]) {
			return &binding{value: Literal(TemporaryName)}
		}
	case *syntax.ParamExp:
		if part.Param == nil || part.Length || part.Repl != nil || evaluates(part) ||
			part.Exp != nil && part.Exp.Op != syntax.ErrorUnset && part.Exp.Op != syntax.ErrorUnsetOrNull {
			return nil
		}
		b := w.bindings[part.Param.Value]
		if b == nil || b.branch != nil && b.branch.ended || b.process != in.process {
			return nil
		}
		// A function's own assignment holds within it.
		if !w.unstable[part.Param.Value] || in.deferred && b.branch == in.branch {
			return b
		}
	}
	return nil
}

// makesTemporary reports whether stmt is mktemp, or one mktemp with another to fall back on.
func makesTemporary(stmt *syntax.Stmt) bool {
	if either, ok := stmt.Cmd.(*syntax.BinaryCmd); ok {
		return either.Op == syntax.OrStmt && programOf(either.X) == "mktemp" && programOf(either.Y) == "mktemp"
	}
	return programOf(stmt) == "mktemp" && !slices.ContainsFunc(stmt.Redirs, func(r *syntax.Redirect) bool {
		return r.N == nil || r.N.Value != "2"
	})
}
