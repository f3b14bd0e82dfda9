package transfer

import (
	"errors"
	"strings"

	"atajo/internal/core/errs"
)

// location identifies a file, a table or a row in messages.
type location struct {
	file  string // empty unless the import has several files
	sheet string // empty unless the file has several worksheets
	line  int
}

// atLine returns the location of a line in the same table.
func (l location) atLine(line int) location {
	l.line = line
	return l
}

// note returns a Note about the location. A Note has no field for the worksheet, so its message names that.
func (l location) note(message string) Note {
	if l.sheet != "" {
		message = "in the sheet " + l.sheet + ": " + message
	}
	return Note{File: l.file, Line: l.line, Message: strings.ToValidUTF8(message, "\uFFFD")}
}

// annotate adds the file and the worksheet to the message of an errs.Invalid error. It returns any other error
// unchanged.
func (l location) annotate(err error) error {
	invalid, ok := errors.AsType[*errs.Error](err)
	if !ok || invalid.Kind != errs.KindInvalid {
		return err
	}
	message := l.note(invalid.Message).Message
	if l.file != "" {
		message = "in " + l.file + ": " + message
	}
	return errs.Invalid(invalid.Field, "%s", message)
}
