// Package shell lists what a command line would run, without running it: every
// simple command, also behind wrappers, in nested shells and in the one-liners
// of other interpreters, and every file that is redirected.
//
// Parse does all of that at once, for the gate. Outline goes one level at a time, for a caller
// that reads script files too. Inspect gives the bare syntax.
package shell

import (
	"errors"
	"runtime"
	"strings"
)

const (
	// MaxLength is the size in bytes of the longest command line that is read.
	MaxLength = 1 << 20
	// maxDepth bounds how far subshells, substitutions, wrappers and shells may nest.
	maxDepth = 64
	// maxWork bounds the bytes produced by reading nested scripts and expanding words.
	maxWork = 16 * MaxLength
)

// The errors of Parse.
var (
	ErrTooLong = errors.New("the command is over the limit of 1 MiB")
	ErrTooDeep = errors.New("the command nests or expands too deeply to be checked")
)

// Script is all that a command line would do.
type Script struct {
	Commands []*Command
	// Redirects are those to or from a file. Copied descriptors and here-documents are left out.
	Redirects []Redirect
	// Programs are the texts given to interpreters other than a shell.
	Programs []*Program
	// Assigned names every variable that is set.
	Assigned []string
	// Opaque says why the lists may be incomplete or misleading, such as a syntax error.
	Opaque string
}

// Origin says how a command was found.
type Origin int

// The origins, from the surest to the least sure.
const (
	// Written is a command as it stands in the text, or that a wrapper such as sudo runs.
	Written Origin = iota
	// Inferred is one reading of a command, with its variables filled in, or
	// one that runs on another host or from another language.
	Inferred
	// Guessed is the tail of an unknown program's arguments, which may be a wrapper.
	Guessed
)

// Command is one simple command.
type Command struct {
	// Assigns are the NAME=value prefixes.
	Assigns []string
	// Words are the program and its arguments. There is at least one.
	Words []Word
	// Name is the program without its folder or .exe.
	Name string
	// Redirects are those written on this very command.
	Redirects []Redirect
	Origin    Origin
	// Line is where the command stands in the text that holds it, or 0 if it is only part of another's arguments.
	Line int
	// Wrapper is the command that runs this one, if any.
	Wrapper *Command
	// Settled marks a command that is listed again with its variables filled in, where their values are certain.
	Settled bool
	// Folders are those in which the command may run.
	Folders []*Folder
	// Input is the text on its standard input, where known, and Upstream the command before it in a pipeline.
	Input    string
	Upstream *Command
	// Start and End are the command's offsets in the text that holds it, if it stands there as written.
	Start, End int
}

// Args gives the words after the program.
func (c *Command) Args() []Word { return c.Words[1:] }

// Destinations gives the folders that c changes to, if it is cd or pushd.
func (c *Command) Destinations() []Word {
	if c.Name != "cd" && c.Name != "pushd" {
		return nil
	}
	return Leading(c.Args(), "").Operands
}

// Redirect connects a command to a file.
type Redirect struct {
	Operator string
	Target   Word
	Writes   bool
	// Folders are those from which Target may be opened, and Filled is Target with the values that are known.
	Folders []*Folder
	Filled  Word
}

// Parse reads a command line. Text that is not valid shell is read as well as
// it can be and marked Opaque; only a passed limit is an error.
func Parse(text string) (*Script, error) {
	if len(text) > MaxLength {
		return nil, ErrTooLong
	}
	w := walker{script: &Script{}, flow: flow{folders: []*Folder{nil}}}
	if strings.ContainsAny(text, "\x00\r") {
		// The parser drops these where a shell may not, so the two can disagree.
		w.opaque("it holds a NUL or a carriage return")
		if strings.Contains(text, "\r") {
			w.source(strings.ReplaceAll(text, "\r", "\x01"), scope{origin: Inferred})
		}
	}
	w.source(text, scope{})
	if w.overLimit {
		return nil, ErrTooDeep
	}
	return w.script, nil
}

// FoldsCase says whether this system's usual file system ignores letter case.
const FoldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"

// ProgramName strips the folder and a Windows extension from a program.
func ProgramName(program string) string {
	name := program[strings.LastIndexAny(program, `/\`)+1:]
	if FoldsCase {
		name = strings.ToLower(name)
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}
