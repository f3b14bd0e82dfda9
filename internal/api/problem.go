package api

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/link"
)

// problemOf turns any error into an RFC 9457 problem that is safe to show.
func problemOf(err error) *huma.ErrorModel {
	if problem, ok := errors.AsType[*huma.ErrorModel](err); ok {
		return problem
	}
	refusal, ok := errors.AsType[*link.Error](err)
	if !ok {
		return newProblem(http.StatusInternalServerError, "something went wrong; the server's log has the cause")
	}
	problem := newProblem(statusOf(refusal.Cause), refusal.Error())
	if refusal.Field != "" {
		problem.Errors = []*huma.ErrorDetail{{Location: refusal.Field, Message: refusal.Message}}
	}
	return problem
}

func statusOf(cause link.Cause) int {
	switch cause {
	case link.CauseInvalid:
		return http.StatusUnprocessableEntity
	case link.CauseUnauthenticated:
		return http.StatusUnauthorized
	case link.CauseForbidden:
		return http.StatusForbidden
	case link.CauseNotFound:
		return http.StatusNotFound
	case link.CauseConflict:
		return http.StatusConflict
	case link.CauseLimited:
		return http.StatusTooManyRequests
	default:
		return http.StatusServiceUnavailable
	}
}

// refuse returns the answer to a failed call, and logs it if the fault is ours.
func (a *API) refuse(operation string, err error) error {
	problem, header := problemOf(err), http.Header{}
	switch problem.Status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		refusal, _ := errors.AsType[*link.Error](err)
		header.Set("Retry-After", strconv.Itoa(int((refusal.RetryAfter+time.Second-1)/time.Second)))
	case http.StatusServiceUnavailable:
		header.Set("Retry-After", "5")
		a.Log.Warn("an API call could not be served", "operation", operation, "error", err)
	case http.StatusInternalServerError:
		a.Log.Error("an API call failed", "operation", operation, "error", err)
	}
	return huma.ErrorWithHeaders(problem, header)
}

// explainProblem gives huma's refusals of parameters the same form as ours.
func explainProblem(_ huma.Context, _ string, body any) (any, error) {
	problem, ok := body.(*huma.ErrorModel)
	if !ok || problem.Detail != "validation failed" {
		return body, nil
	}
	var details []string
	for _, e := range problem.Errors {
		_, e.Location, _ = strings.Cut(e.Location, ".")
		e.Value = nil
		details = append(details, e.Location+": "+e.Message)
	}
	problem.Type, problem.Detail = "about:blank", strings.Join(details, "; ")
	return problem, nil
}

func newProblem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: detail}
}

func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(newProblem(status, detail))
}
