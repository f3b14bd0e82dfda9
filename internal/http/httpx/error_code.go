package httpx

import (
	"net/http"

	"atajo/internal/core/errs"
)

// GeneralCode returns the code of an error that has the given status and no code of its own. The statuses that it does
// not name, such as 501 and 505, are for requests that are not valid HTTP.
func GeneralCode(status int) errs.Code {
	switch status {
	case http.StatusUnauthorized:
		return errs.CodeUnauthenticated
	case http.StatusForbidden:
		return errs.CodeForbidden
	case http.StatusNotFound:
		return errs.CodeNotFound
	case http.StatusMethodNotAllowed:
		return errs.CodeMethodNotAllowed
	case http.StatusRequestTimeout:
		return errs.CodeRequestTimeout
	case http.StatusConflict:
		return errs.CodeConflict
	case http.StatusGone:
		return errs.CodeCursorExpired
	case http.StatusPreconditionFailed:
		return errs.CodeVersionMismatch
	case http.StatusRequestEntityTooLarge:
		return errs.CodeBodyTooLarge
	case http.StatusRequestURITooLong:
		return errs.CodeURITooLong
	case http.StatusUnprocessableEntity:
		return errs.CodeInvalid
	case http.StatusTooManyRequests:
		return errs.CodeRateLimited
	case http.StatusRequestHeaderFieldsTooLarge:
		return errs.CodeHeadersTooLarge
	case http.StatusInternalServerError:
		return errs.CodeInternal
	case http.StatusServiceUnavailable:
		return errs.CodeUnavailable
	default:
		return errs.CodeBadRequest
	}
}
