package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These stand in the words of an outline for what has no text. No script has them.
const (
	// Unknown is a value that only running would tell.
	Unknown = "\x01"
	// Root is the folder from which the Host names files. It reads as an absolute path, and is the same on every machine.
	Root = "/\x02"
)

// Source is a script. Name is its file's path, or "" for text that is part of something else.
type Source struct{ Name, Text string }

// Variables gives each value that a variable may have, or none if it is not set.
type Variables func(name string) []string

// Step is one way in which a simple command may be run.
type Step struct {
	// Words are expanded, but for their wildcards. There is at least one.
	Words []Word
	// Folders are the working folders that it may have. One of them may be Unknown.
	Folders []string
	// Variables hold until Host.Run returns.
	Variables Variables
	// Assigned names the variables that were set on the way to it.
	Assigned []string
	// Input is the text of a here-document, or Unknown for a pipe, and InputFile a file that is redirected to the command.
	Input, InputFile string
	// File is the Name of the Source in which the command is written.
	File string
	Line int
}

// Host is the caller of Outline, which knows the files.
type Host interface {
	// Run follows a command that is not built into the shell.
	Run(Step)
	// Include gives the scripts that `source` or `.` reads.
	Include(Step) []Source
	// Unfollowed tells of a part of a script that the outline leaves out.
	Unfollowed(file string, line int, what string)
	// Real follows the links in a path, and IsFolder reports whether a change to a folder is sure to succeed.
	Real(path string) string
	IsFolder(path string) bool
	// Top is the folder of the repository.
	Top() string
	// Spend counts work, in bytes, and reports whether the outline may go on.
	Spend(bytes int) bool
}

// Start is what a script starts with.
type Start struct {
	Folder string
	// Arguments begin with $0.
	Arguments []string
	Variables Variables
	Assigned  []string
}

// Outline hands a script's simple commands to a host that follows each one itself, with Unwrap and ShellArguments.
// It takes every branch, and keeps each value that a variable or the working folder may then have.
// The script may have been written on Windows: lines may end in CRLF, and a backslash before a name parts folders.
func Outline(script Source, start Start, host Host) {
	o := &outliner{Host: host, inherited: start.Variables, vars: map[string]values{}, functions: map[string]*function{}}
	o.assigned = slices.Clip(start.Assigned)
	o.vars["OLDPWD"], o.vars[folderStack] = nil, nil // they are each shell's own
	o.vars["PWD"], o.vars["0"] = values{start.Folder}, values{Unknown}
	if o.vars[positional] = (values{""}); len(start.Arguments) > 0 {
		o.vars["0"], o.vars[positional] = values{start.Arguments[0]}, values{strings.Join(start.Arguments[1:], fieldBreak)}
	}
	o.source(script)
	// A function that no line calls by name may still be called, by a trap or through a variable.
	for i := 0; i < len(o.declared); i++ {
		if !o.declared[i].called {
			o.scoped(func() { o.invoke(o.declared[i], []string{Unknown}) })
		}
	}
}

type outliner struct {
	Host
	inherited Variables
	vars      map[string]values
	assigned  []string
	// piped is set in a command that reads from a pipe, and pipedFile if all that feeds the pipe is cat with one file.
	pipedFile string
	piped     bool
	// undo has the earlier value of each variable that the innermost branch has set.
	undo      map[string]values
	functions map[string]*function
	declared  []*function
	// locals has what the running function's own variables hide.
	locals map[string]values
	// file and line are where the statement at hand is written. In text that a command evaluates, the line stays.
	file      string
	line      int
	evaluated bool
	included  []string
	depth     int
}

type function struct {
	body                       *syntax.Stmt
	file                       string
	evaluated, called, running bool
}

const (
	// stepCost is the work of a statement, next to that of copying a byte.
	stepCost = 64
	// syntaxCost is that of parsing a byte. It is high, since a syntax tree takes some 150 bytes of memory for each.
	syntaxCost = 16
	// mostErrors is how many lines that do not parse are passed over, each at the cost of parsing again.
	mostErrors = 8
	tooDeep    = "a shell script that nests too deep to follow"
)

func (o *outliner) source(script Source) {
	file, line, evaluated := o.file, o.line, o.evaluated
	defer func() { o.file, o.line, o.evaluated = file, line, evaluated }()
	if o.evaluated = script.Name == "" && o.depth > 0; !o.evaluated {
		o.file, o.line = script.Name, 1
	}
	o.stmts(o.parse(strings.TrimPrefix(strings.ReplaceAll(script.Text, "\r\n", "\n"), "\ufeff")))
}

// parse gives what it can of a script: a shell may accept a line that the parser does not, and run those after it.
func (o *outliner) parse(text string) []*syntax.Stmt {
	var stmts []*syntax.Stmt
	for errorCount := 0; errorCount < mostErrors && o.Spend(syntaxCost*len(text)); errorCount++ {
		file, err := parseSyntax(text, syntax.LangBash)
		if ended := new(walker).endComments(text, file); ended != text {
			text = ended
			file, err = parseSyntax(text, syntax.LangBash)
		}
		if len(file.Stmts) >= len(stmts) {
			stmts = file.Stmts
		}
		if errors.Is(err, ErrTooDeep) {
			o.unfollowed(tooDeep)
		}
		if err == nil || errors.Is(err, ErrTooDeep) {
			break
		}
		lines := strings.Split(text, "\n")
		line := min(max(1, errorLine(err)), len(lines))
		if errorCount == 0 {
			o.at(line)
			o.unfollowed("shell text that does not parse")
		}
		if lines[line-1] == ":" {
			break
		}
		lines[line-1] = ":"
		if len(stmts) > 0 && int(stmts[len(stmts)-1].End().Line()) == line {
			break // what ran on that line is worth more than a guess at the rest
		}
		text = strings.Join(lines, "\n")
	}
	return stmts
}

func errorLine(err error) int {
	if invalid, ok := errors.AsType[syntax.ParseError](err); ok {
		return int(invalid.Pos.Line())
	}
	foreign, _ := errors.AsType[syntax.LangError](err)
	return int(foreign.Pos.Line())
}

func (o *outliner) at(line int) {
	if !o.evaluated {
		o.line = line
	}
}

func (o *outliner) unfollowed(what string) { o.Unfollowed(o.file, o.line, what) }

// stmts, like the other methods that give values, gives what the statements may print. Nil is nothing.
func (o *outliner) stmts(list []*syntax.Stmt) (out values) {
	for _, stmt := range list {
		out = o.concat(out, o.stmt(stmt))
	}
	return out
}

func (o *outliner) stmt(stmt *syntax.Stmt) (out values) {
	o.depth++
	defer func() { o.depth-- }()
	if o.at(int(stmt.Pos().Line())); o.depth > maxDepth {
		o.unfollowed(tooDeep)
		return values{Unknown}
	} else if !o.Spend(stepCost) {
		return values{Unknown}
	}
	step, silent := o.redirects(stmt.Redirs)
	if _, isSimple := stmt.Cmd.(*syntax.CallExpr); !isSimple && step.Input+step.InputFile != "" { // each command inside may read it
		defer func(piped bool, file string) { o.piped, o.pipedFile = piped, file }(o.piped, o.pipedFile)
		o.piped, o.pipedFile = true, step.InputFile
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		out = o.call(cmd, step)
	case *syntax.BinaryCmd:
		out = o.chain(cmd)
	case *syntax.Subshell:
		o.scoped(func() { out = o.stmts(cmd.Stmts) })
	case *syntax.Block:
		out = o.stmts(cmd.Stmts)
	case *syntax.DeclClause:
		o.declare(cmd)
	case *syntax.FuncDecl:
		if cmd.Name != nil {
			o.functions[cmd.Name.Value] = &function{body: cmd.Body, file: o.file, evaluated: o.evaluated}
			o.declared = append(o.declared, o.functions[cmd.Name.Value])
		}
	default:
		out = o.compound(cmd)
	}
	if silent {
		return nil
	}
	return out
}

// redirects gives a step its input, and reports whether its output goes elsewhere.
func (o *outliner) redirects(list []*syntax.Redirect) (step Step, silent bool) {
	if o.piped {
		step.Input, step.InputFile = Unknown, o.pipedFile
	}
	for _, r := range list {
		if r.Hdoc != nil || r.Op == syntax.WordHdoc {
			step.InputFile = ""
		}
		switch target := o.text(r.Word); {
		case r.Hdoc != nil && len(r.Word.Parts) == 1 && r.Word.Lit() != "":
			step.Input = o.parts(r.Hdoc.Parts, quoted).only()
		case r.Hdoc != nil:
			step.Input = r.Hdoc.Lit()
		case r.Op == syntax.WordHdoc:
			step.Input = target.only()
		case r.Op == syntax.RdrIn:
			step.InputFile = target.only()
		default:
			silent = silent || r.N == nil || r.N.Value == "1"
		}
	}
	return step, silent
}

func (o *outliner) compound(cmd syntax.Command) (out values) {
	var branches []func() values
	switch cmd := cmd.(type) {
	case *syntax.IfClause:
		exhaustive := false
		for ; cmd != nil; cmd = cmd.Else {
			o.stmts(cmd.Cond)
			body := cmd.Then
			branches, exhaustive = append(branches, func() values { return o.stmts(body) }), len(cmd.Cond) == 0
		}
		return o.either(!exhaustive, branches...)
	case *syntax.CaseClause:
		o.text(cmd.Word)
		for _, item := range cmd.Items {
			for _, pattern := range item.Patterns {
				o.substitutions(pattern)
			}
			branches = append(branches, func() values { return o.stmts(item.Stmts) })
		}
		return o.either(true, branches...)
	case *syntax.WhileClause:
		for range 2 { // the second round sees what the first has set
			o.stmts(cmd.Cond)
			o.either(true, func() values { return o.stmts(cmd.Do) })
		}
	case *syntax.ForClause:
		o.loop(cmd)
	case *syntax.TestClause:
		o.substitutions(cmd)
		return nil
	default:
		o.substitutions(cmd)
	}
	return values{Unknown}
}

func (o *outliner) loop(cmd *syntax.ForClause) {
	loop, ok := cmd.Loop.(*syntax.WordIter)
	if !ok {
		o.substitutions(cmd.Loop)
		o.either(true, func() values { return o.stmts(cmd.Do) })
		return
	}
	lists := o.get(positional)
	if loop.InPos.IsValid() {
		lists = o.fields(loop.Items)
	}
	for _, list := range lists {
		for _, item := range splitFields(list) {
			o.set(loop.Name.Value, values{item})
			o.either(true, func() values { return o.stmts(cmd.Do) })
		}
	}
}

// chain walks a && b || c | d in a loop: its tree is as deep as the chain is long.
func (o *outliner) chain(last *syntax.BinaryCmd) (out values) {
	links := []*syntax.BinaryCmd{last}
	isPipe := func(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }
	for {
		inner, ok := last.X.Cmd.(*syntax.BinaryCmd)
		if !ok || len(last.X.Redirs) > 0 || isPipe(inner) != isPipe(last) {
			break
		}
		links, last = append(links, inner), inner
	}
	slices.Reverse(links)
	if isPipe(last) {
		o.scoped(func() { o.stmt(last.X) })
		piped, pipedFile := o.piped, o.pipedFile
		o.piped, o.pipedFile = true, ""
		if call, ok := last.X.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 2 && call.Args[0].Lit() == "cat" {
			o.pipedFile = o.text(call.Args[1]).only()
		}
		for _, link := range links {
			o.scoped(func() { o.stmt(link.Y) })
			o.pipedFile = ""
		}
		o.piped, o.pipedFile = piped, pipedFile
		return values{Unknown}
	}
	out = o.stmt(last.X)
	for len(links) > 0 {
		// Each command of a run of && may count on the one before it.
		end := 1
		for end < len(links) && links[0].Op == syntax.AndStmt && links[end].Op == syntax.AndStmt {
			end++
		}
		printed := o.either(true, func() (printed values) {
			for _, link := range links[:end] {
				printed = o.concat(printed, o.stmt(link.Y))
			}
			return printed
		})
		if links[0].Op == syntax.AndStmt {
			out = o.concat(out, printed)
		} else {
			out = union(out, printed)
		}
		links = links[end:]
	}
	return out
}

// substitutions runs the commands inside a node whose own value does not matter.
func (o *outliner) substitutions(node syntax.Node) {
	level := 0
	syntax.Walk(node, func(n syntax.Node) bool {
		if n == nil {
			level--
		} else if stmt, ok := n.(*syntax.Stmt); ok {
			o.scoped(func() { o.stmt(stmt) })
			return false
		} else if level >= 4*maxDepth {
			o.unfollowed(tooDeep)
			return false
		} else {
			level++
		}
		return true
	})
}
