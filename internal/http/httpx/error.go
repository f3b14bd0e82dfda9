package httpx

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"atajo/internal/core/errs"
)

// unavailableRetryAfter is how long a client is asked to wait after a 503.
const unavailableRetryAfter = 5 * time.Second

// HTTPError is an error with an HTTP status. All of its fields are safe to show to the client.
type HTTPError struct {
	Status     int
	Field      string // the name of the invalid input, or empty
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
		return *httpErr
	}
	serviceErr, ok := errors.AsType[*errs.Error](err)
	if !ok {
		return HTTPError{
			Status:  http.StatusInternalServerError,
			Message: "something went wrong; the server's log has the cause",
		}
	}
	httpErr := HTTPError{
		Status:     statusOf(serviceErr.Kind),
		Field:      serviceErr.Field,
		Message:    serviceErr.Message,
		RetryAfter: serviceErr.RetryAfter,
	}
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
	case errs.KindRateLimited:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}

// HandleError converts the error that ends a request with ToHTTPError. It also sets Retry-After in the response header,
// and logs the error if the server is at fault. The caller writes the response.
//
// The operation names the route in the log. It must not be taken from the request, whose URL may hold an API key.
func HandleError(log *slog.Logger, header http.Header, operation string, err error) HTTPError {
	httpErr := ToHTTPError(err)
	if httpErr.RetryAfter > 0 {
		secondsRoundedUp := (httpErr.RetryAfter + time.Second - 1) / time.Second
		header.Set("Retry-After", strconv.Itoa(int(secondsRoundedUp)))
	}
	switch httpErr.Status {
	case http.StatusServiceUnavailable:
		log.Warn("a request could not be served", "operation", operation, "error", err)
	case http.StatusInternalServerError:
		log.Error("a request failed", "operation", operation, "error", err)
	}
	return httpErr
}

// maxEchoedNameBytes limits how much of an unknown name an error repeats.
const maxEchoedNameBytes = 80

// TruncateName shortens the name of an unknown field or parameter, which may have any length, for use in an error.
func TruncateName(name string) string {
	return name[:min(len(name), maxEchoedNameBytes)]
}
