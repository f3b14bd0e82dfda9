// Package errs defines the errors whose message may be shown to a user.
package errs

import (
	"errors"
	"fmt"
	"time"
)

// Cause sorts errors by what the caller can do about them. Each door turns a
// Cause into its own status or exit code.
type Cause uint8

// The causes of an Error.
const (
	CauseInvalid Cause = iota + 1
	CauseUnauthenticated
	CauseForbidden
	CauseNotFound
	CauseConflict
	CauseLimited
	CauseUnavailable
)

// Error is a refusal whose message is safe to show to the caller. Any other
// error is a fault, and belongs in the log.
type Error struct {
	Cause      Cause
	Field      string // the input at fault, in the JSON API's spelling; may be empty
	Message    string
	RetryAfter time.Duration // set with CauseLimited
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// CauseOf returns the Cause of the Error that err wraps, or 0 for a fault.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return 0
}

// Invalid refuses the value of a field.
func Invalid(field, format string, args ...any) error {
	return &Error{Cause: CauseInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Unauthenticated refuses a caller who has not shown who they are.
func Unauthenticated(format string, args ...any) error {
	return &Error{Cause: CauseUnauthenticated, Message: fmt.Sprintf(format, args...)}
}

// Forbidden refuses an action that the caller has no right to take.
func Forbidden(format string, args ...any) error {
	return &Error{Cause: CauseForbidden, Message: fmt.Sprintf(format, args...)}
}

// NotFound says that a thing does not exist, or is not the caller's to see.
func NotFound(format string, args ...any) error {
	return &Error{Cause: CauseNotFound, Message: fmt.Sprintf(format, args...)}
}

// Conflict refuses a change that clashes with what is stored.
func Conflict(field, format string, args ...any) error {
	return &Error{Cause: CauseConflict, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Limited asks the caller to come back after a wait.
func Limited(wait time.Duration, format string, args ...any) error {
	return &Error{Cause: CauseLimited, RetryAfter: wait, Message: fmt.Sprintf(format, args...)}
}

// Unavailable says why a sound request cannot be served at present.
func Unavailable(format string, args ...any) error {
	return &Error{Cause: CauseUnavailable, Message: fmt.Sprintf(format, args...)}
}
