package tree

import (
	"errors"
	"fmt"

	"integrity/audit/jsonc"
)

// Positioned is an error that knows the file, and perhaps the line, that it is about.
type Positioned interface {
	error
	// Position gives the file's name, and 0 where the line is not known.
	Position() (name string, line int)
}

// Error is a fault in a file of the project.
type Error struct {
	Name string
	// Line and Column are 0 where they are not known.
	Line, Column int
	Err          error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Name, e.Err)
	}
	return fmt.Sprintf("%s:%d:%d: %v", e.Name, e.Line, e.Column, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Position implements Positioned.
func (e *Error) Position() (name string, line int) { return e.Name, e.Line }

// ErrorIn says that an error is about a file, at the place of a syntax error if it is one.
func ErrorIn(name string, err error) error {
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		return &Error{name, syntax.Line, syntax.Column, errors.New(syntax.Reason)}
	}
	return &Error{Name: name, Err: err}
}
