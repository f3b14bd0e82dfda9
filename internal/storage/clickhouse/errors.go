package clickhouse

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"atajo/internal/core/errs"
)

// The errors of a query. Each is returned together with its cause, which is for the log.
var (
	ErrDown = errs.Unavailable("ClickHouse, which keeps the single clicks, does not answer; " +
		"try again later, or ask for statistics without a filter")
	ErrTooSlow = errs.WithCode(errs.CodeQueryTooBroad,
		errs.Unavailable("ClickHouse cannot go through so many clicks in time; "+
			`shorten the range, ask for one link or owner, `+
			`or run "atajo stats" or "atajo clicks", which have no deadline`))
	ErrRefused = errs.Unavailable("ClickHouse, which keeps the single clicks, refused the query; " +
		`try again later, or have an operator run "atajo doctor"`)
)

// errCutShort means that a result has ended early.
var errCutShort = errors.New("the result was cut short")

// These are some of ClickHouse's error codes.
const (
	codeUnknownTable    = 60
	codeUnknownDatabase = 81
	codeTooManyRows     = 158
	codeTimeoutExceeded = 159
	codeTooSlow         = 160
	codeMemoryLimit     = 241
)

// maxMessageBytes bounds the text of an exception, which may repeat the whole query.
const maxMessageBytes = 400

var exceptionPattern = regexp.MustCompile(`Code: (\d+)[.,].*`)

// exception is an error that ClickHouse has reported.
type exception struct {
	code    int
	message string
}

func (e *exception) Error() string { return e.message }

// findException returns the exception in the body of a response, or nil if there is none.
func findException(body []byte) *exception {
	match := exceptionPattern.FindSubmatch(body)
	if match == nil {
		return nil
	}
	code, _ := strconv.Atoi(string(match[1])) // A number that is too large is no code that matters here.
	message := match[0][:min(len(match[0]), maxMessageBytes)]
	return &exception{code: code, message: strings.ToValidUTF8(string(message), "")}
}

// codeOf returns the code of the exception that err wraps, or 0.
func codeOf(err error) int {
	if e, ok := errors.AsType[*exception](err); ok {
		return e.code
	}
	return 0
}

// IsMissingTable reports whether a statement failed because its table or its database does not exist.
func IsMissingTable(err error) bool {
	return codeOf(err) == codeUnknownTable || codeOf(err) == codeUnknownDatabase
}

// unavailable returns the error for a user whose query failed for some cause.
func unavailable(cause error) error {
	kind := ErrRefused
	switch codeOf(cause) {
	case 0:
		kind = ErrDown
	case codeTooManyRows, codeTimeoutExceeded, codeTooSlow, codeMemoryLimit:
		kind = ErrTooSlow
	}
	return &unavailableError{forUser: kind, cause: cause}
}

// unavailableError is one of the errors of a query, with its cause.
type unavailableError struct {
	forUser, cause error
}

func (e *unavailableError) Error() string   { return fmt.Sprintf("%s (%s)", e.forUser, e.cause) }
func (e *unavailableError) Unwrap() []error { return []error{e.forUser, e.cause} }

// causeOf undoes unavailable.
func causeOf(err error) error {
	if e, ok := errors.AsType[*unavailableError](err); ok {
		return e.cause
	}
	return err
}
