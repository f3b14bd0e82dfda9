package httpx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/http/reqlog"
)

// unavailableRetryAfter is how long a client is asked to wait after a 503.
const unavailableRetryAfter = 5 * time.Second

// HTTPError is an error with an HTTP status. All of its fields are safe to show to the client.
type HTTPError struct {
	Status     int
	Code       errs.Code // if it is empty, ToHTTPError fills in the general code of Status
	Field      string    // the name of the invalid input, or empty
	Message    string
	RetryAfter time.Duration // set if Status is 429 or 503
}

// Error returns the message, preceded by the field if there is one.
func (e *HTTPError) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// NewError returns an *HTTPError. It is for failures that concern HTTP itself and so have no errs.Kind, such as a body
// that cannot be parsed.
func NewError(status int, format string, args ...any) error {
	return &HTTPError{Status: status, Message: fmt.Sprintf(format, args...)}
}

// ToHTTPError returns what a client may learn of an error. Any error other than an *HTTPError or an *errs.Error is
// internal, and becomes a 500 that reveals nothing of its cause.
func ToHTTPError(err error) HTTPError {
	if httpErr, ok := errors.AsType[*HTTPError](err); ok {
		coded := *httpErr
		coded.Code = cmp.Or(coded.Code, GeneralCode(coded.Status))
		return coded
	}
	serviceErr, ok := errors.AsType[*errs.Error](err)
	if !ok {
		return HTTPError{
			Status:  http.StatusInternalServerError,
			Code:    errs.CodeInternal,
			Message: "something went wrong; the server's log has the cause",
		}
	}
	httpErr := HTTPError{
		Status:     statusOf(serviceErr.Kind),
		Field:      serviceErr.Field,
		Message:    serviceErr.Message,
		RetryAfter: serviceErr.RetryAfter,
	}
	httpErr.Code = cmp.Or(serviceErr.Code, GeneralCode(httpErr.Status))
	if httpErr.Status == http.StatusServiceUnavailable {
		httpErr.RetryAfter = unavailableRetryAfter
	}
	return httpErr
}

func statusOf(kind errs.Kind) int {
	switch kind {
	case errs.KindInvalid:
		return http.StatusUnprocessableEntity
	case errs.KindUnauthenticated:
		return http.StatusUnauthorized
	case errs.KindForbidden:
		return http.StatusForbidden
	case errs.KindNotFound:
		return http.StatusNotFound
	case errs.KindConflict:
		return http.StatusConflict
	case errs.KindPreconditionFailed:
		return http.StatusPreconditionFailed
	case errs.KindRateLimited:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}

// HandleError converts the error that ends a request with ToHTTPError, and sets Retry-After in the response header. If
// the server is at fault, it notes the error for the log, and adds the request's ID to the message. The caller writes
// the response.
func HandleError(ctx context.Context, header http.Header, err error) HTTPError {
	httpErr := ToHTTPError(err)
	SetRetryAfter(header, httpErr.RetryAfter)
	if httpErr.isServerFault() {
		entry := reqlog.FromContext(ctx)
		entry.Fail(err)
		httpErr.Message = entry.WithID(httpErr.Message)
	}
	return httpErr
}

// IsServerFault reports whether err comes from a bug or an outage, and not from what the client has sent.
func IsServerFault(err error) bool {
	if err == nil {
		return false
	}
	httpErr := ToHTTPError(err)
	return httpErr.isServerFault()
}

func (e *HTTPError) isServerFault() bool {
	return e.Status == http.StatusInternalServerError || e.Status == http.StatusServiceUnavailable
}

// SetRetryAfter sets the header Retry-After to wait, rounded up to seconds. It does nothing if wait is zero.
func SetRetryAfter(header http.Header, wait time.Duration) {
	if wait > 0 {
		header.Set("Retry-After", strconv.Itoa(int((wait+time.Second-1)/time.Second)))
	}
}

// maxEchoedNameBytes limits how much of an unknown name an error repeats.
const maxEchoedNameBytes = 80

// TruncateName shortens the name of an unknown field or parameter, which may have any length, for use in an error.
func TruncateName(name string) string {
	return name[:min(len(name), maxEchoedNameBytes)]
}
