package api

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/http/httpx"
)

// plainProblemType is the type that RFC 9457 gives a problem which means no more than its HTTP status.
const plainProblemType = "about:blank"

func newProblem(status int, detail string) *huma.ErrorModel {
	return &huma.ErrorModel{Type: plainProblemType, Title: http.StatusText(status), Status: status, Detail: detail}
}

// problemOf turns the result of httpx.HandleError into an RFC 9457 problem.
func problemOf(httpErr httpx.HTTPError) *huma.ErrorModel {
	problem := newProblem(httpErr.Status, httpErr.Error())
	if httpErr.Field != "" {
		problem.Errors = []*huma.ErrorDetail{{Location: httpErr.Field, Message: httpErr.Message}}
	}
	return problem
}

// handleError turns a handler's error into a problem with response headers, for huma to send.
func handleError(ctx context.Context, err error) error {
	header := http.Header{}
	httpErr := httpx.HandleError(ctx, header, err)
	if httpErr.Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	return huma.ErrorWithHeaders(problemOf(httpErr), header)
}

// rewordValidationProblem is a huma.Transformer. It gives the problem with which huma rejects a path or query parameter
// the form that problemOf gives, and leaves any other response body alone.
func rewordValidationProblem(_ huma.Context, _ string, body any) (any, error) {
	problem, ok := body.(*huma.ErrorModel)
	if !ok || problem.Detail != "validation failed" {
		return body, nil
	}
	var details []string
	for _, e := range problem.Errors {
		_, e.Location, _ = strings.Cut(e.Location, ".") // "query.limit" becomes "limit".
		e.Value = nil
		details = append(details, e.Location+": "+e.Message)
	}
	problem.Type = plainProblemType
	problem.Detail = strings.Join(details, "; ")
	return problem, nil
}

// writeProblem sends a problem for a request that does not go through huma.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(newProblem(status, detail))
}
