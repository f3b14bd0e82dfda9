package api

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/http/httpx"
)

// problemOf turns any error into an RFC 9457 problem that is safe to show.
func problemOf(err error) *huma.ErrorModel {
	refusal := httpx.ToHTTPError(err)
	problem := newProblem(refusal.Status, refusal.Error())
	if refusal.Field != "" {
		problem.Errors = []*huma.ErrorDetail{{Location: refusal.Field, Message: refusal.Message}}
	}
	return problem
}

// refuse returns the answer to a failed call, and logs it if the fault is ours.
func (a *API) refuse(operation string, err error) error {
	header := http.Header{}
	if httpx.HandleError(a.Log, header, operation, err).Status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	return huma.ErrorWithHeaders(problemOf(err), header)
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
