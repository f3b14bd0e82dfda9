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

// outageWait is how long a caller is asked to wait after a 503.
const outageWait = 5 * time.Second

// HTTPError is an error in the terms of HTTP. All of it is safe to show.
type HTTPError struct {
	Status     int
	Field      string // the input at fault; may be empty
	Message    string
	RetryAfter time.Duration // set with 429 and 503
}

func (r *HTTPError) Error() string {
	if r.Field == "" {
		return r.Message
	}
	return r.Field + ": " + r.Message
}

// NewError returns a refusal that has no errs.Cause, such as that of a body which
// cannot be read.
func NewError(status int, format string, args ...any) error {
	return &HTTPError{Status: status, Message: fmt.Sprintf(format, args...)}
}

// ToHTTPError returns what a caller may learn of an error. Of a fault that is
// only that there was one.
func ToHTTPError(err error) HTTPError {
	if r, ok := errors.AsType[*HTTPError](err); ok {
		return *r
	}
	e, ok := errors.AsType[*errs.Error](err)
	if !ok {
		return HTTPError{Status: http.StatusInternalServerError, Message: "something went wrong; the server's log has the cause"}
	}
	r := HTTPError{Status: statusOf(e.Kind), Field: e.Field, Message: e.Message, RetryAfter: e.RetryAfter}
	if r.Status == http.StatusServiceUnavailable {
		r.RetryAfter = outageWait
	}
	return r
}

func statusOf(cause errs.Kind) int {
	switch cause {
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

// HandleError is RefusalOf for the error that ends a request. It also sets
// Retry-After, and logs the error if the fault is ours. The operation is logged
// too, so it must not come from the request, whose URL may hold a key.
func HandleError(log *slog.Logger, header http.Header, operation string, err error) HTTPError {
	r := ToHTTPError(err)
	if r.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int((r.RetryAfter+time.Second-1)/time.Second)))
	}
	switch r.Status {
	case http.StatusServiceUnavailable:
		log.Warn("a request could not be served", "operation", operation, "error", err)
	case http.StatusInternalServerError:
		log.Error("a request failed", "operation", operation, "error", err)
	}
	return r
}
