// Package errs defines the errors whose message may be shown to a user.
//
// Code that rejects a request returns an [Error], made by one of the constructors
// here. Each front end, such as the API or the command line, turns its [Kind]
// into a status or an exit code, and shows its message. Any other error is an
// internal one: it belongs in the log, and its text must not reach the user.
package errs

import (
	"errors"
	"fmt"
	"time"
)

// Kind classifies an Error by what the user can do about it.
type Kind uint8

// These are the kinds of Error. Each is described at its constructor. The zero
// Kind stands for an error that is not an Error.
const (
	KindInvalid Kind = iota + 1
	KindUnauthenticated
	KindForbidden
	KindNotFound
	KindConflict
	KindRateLimited
	KindUnavailable
	KindPreconditionFailed
)

// Error is an error whose message is safe to show to the user.
type Error struct {
	Kind Kind
	// Code names the cause for a program. It is empty if the Kind says enough.
	Code Code
	// Field is the input that caused the error, spelled as in the JSON API. It is
	// empty if the error is not about one input.
	Field string
	// Message says what is wrong and how to fix it. If Field is set, Message is
	// worded to follow the field's name, as in "is too long".
	Message string
	// RetryAfter is how long the user should wait. It is set with KindRateLimited.
	RetryAfter time.Duration
}

// Error returns the message, preceded by the field if there is one.
func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// KindOf returns the Kind of the Error that err is or wraps. It returns 0 if err
// is nil or an internal error.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return 0
}

// Invalid returns an Error for a field whose value is not acceptable.
func Invalid(field, format string, args ...any) error {
	return &Error{Kind: KindInvalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// Unauthenticated returns an Error for a request without valid credentials.
func Unauthenticated(format string, args ...any) error {
	return &Error{Kind: KindUnauthenticated, Message: fmt.Sprintf(format, args...)}
}

// Forbidden returns an Error for an action that the user has no permission to take.
func Forbidden(format string, args ...any) error {
	return &Error{Kind: KindForbidden, Message: fmt.Sprintf(format, args...)}
}

// NotFound returns an Error for something that does not exist, or that the user
// is not allowed to see.
func NotFound(format string, args ...any) error {
	return &Error{Kind: KindNotFound, Message: fmt.Sprintf(format, args...)}
}

// Conflict returns an Error for a change that conflicts with stored data.
func Conflict(field, format string, args ...any) error {
	return &Error{Kind: KindConflict, Field: field, Message: fmt.Sprintf(format, args...)}
}

// RateLimited returns an Error that asks the user to try again after a wait.
func RateLimited(wait time.Duration, format string, args ...any) error {
	return &Error{Kind: KindRateLimited, RetryAfter: wait, Message: fmt.Sprintf(format, args...)}
}

// Unavailable returns an Error for a valid request that cannot be served at the
// moment.
func Unavailable(format string, args ...any) error {
	return &Error{Kind: KindUnavailable, Message: fmt.Sprintf(format, args...)}
}

// PreconditionFailed returns an Error for a request that was meant for another
// version of what it names.
func PreconditionFailed(format string, args ...any) error {
	return &Error{Kind: KindPreconditionFailed, Message: fmt.Sprintf(format, args...)}
}
