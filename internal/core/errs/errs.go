// Package errs defines the errors whose message may be shown to a user.
package errs

import (
	"errors"
	"fmt"
	"time"
)

// Kind sorts errors by what the caller can do about them. Each door turns a
// Cause into its own status or exit code.
type Kind uint8

// The causes of an Error.
const (
	KindInvalid Kind = iota + 1
	KindUnauthenticated
	KindForbidden
	KindNotFound
	KindConflict
	KindRateLimited
	KindUnavailable
)

// Error is a refusal whose message is safe to show to the caller. Any other
// error is a fault, and belongs in the log.
type Error struct {
	Kind       Kind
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

// KindOf returns the Cause of the Error that err wraps, or 0 for a fault.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return 0
}

// Invalid refuses the value of a field.
func Invalid(field, format string, args ...any) error {
	return &Error{Kind: KindInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Unauthenticated refuses a caller who has not shown who they are.
func Unauthenticated(format string, args ...any) error {
	return &Error{Kind: KindUnauthenticated, Message: fmt.Sprintf(format, args...)}
}

// Forbidden refuses an action that the caller has no right to take.
func Forbidden(format string, args ...any) error {
	return &Error{Kind: KindForbidden, Message: fmt.Sprintf(format, args...)}
}

// NotFound says that a thing does not exist, or is not the caller's to see.
func NotFound(format string, args ...any) error {
	return &Error{Kind: KindNotFound, Message: fmt.Sprintf(format, args...)}
}

// Conflict refuses a change that clashes with what is stored.
func Conflict(field, format string, args ...any) error {
	return &Error{Kind: KindConflict, Field: field, Message: fmt.Sprintf(format, args...)}
}

// RateLimited asks the caller to come back after a wait.
func RateLimited(wait time.Duration, format string, args ...any) error {
	return &Error{Kind: KindRateLimited, RetryAfter: wait, Message: fmt.Sprintf(format, args...)}
}

// Unavailable says why a sound request cannot be served at present.
func Unavailable(format string, args ...any) error {
	return &Error{Kind: KindUnavailable, Message: fmt.Sprintf(format, args...)}
}
