package api

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
)

// plainProblemType is the type of every problem. RFC 9457 would allow a URI for each cause, but clients may compare the
// type with this value, and have the code to tell causes apart.
const plainProblemType = "about:blank"

// problem is the body of an error: an RFC 9457 problem with a code.
type problem struct {
	huma.ErrorModel
	Code errs.Code `json:"code"`
}

// Schema implements huma.SchemaProvider. It refers to huma's own schema, to which documentErrorCodes adds the code.
func (problem) Schema(schemas huma.Registry) *huma.Schema { return schemaFor[huma.ErrorModel](schemas) }

func newProblem(status int, code errs.Code, detail string) *problem {
	model := huma.ErrorModel{Type: plainProblemType, Title: http.StatusText(status), Status: status, Detail: detail}
	return &problem{ErrorModel: model, Code: code}
}

// problemOf turns the result of httpx.HandleError into an RFC 9457 problem.
func problemOf(httpErr httpx.HTTPError) *problem {
	problem := newProblem(httpErr.Status, httpErr.Code, httpErr.Error())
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

// convertHumaProblem is a huma.Transformer. It gives an error of huma's own, such as that for an invalid path or query
// parameter, the form that problemOf gives, and leaves any other response body alone.
func convertHumaProblem(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	converted := newProblem(model.Status, httpx.GeneralCode(model.Status), model.Detail)
	if model.Detail != "validation failed" {
		return converted, nil
	}
	var details []string
	for _, e := range model.Errors {
		_, e.Location, _ = strings.Cut(e.Location, ".") // "query.limit" becomes "limit".
		e.Value = nil
		details = append(details, e.Location+": "+e.Message)
	}
	converted.Errors = model.Errors
	converted.Detail = strings.Join(details, "; ")
	return converted, nil
}

// writeProblem sends a problem for a request that does not go through huma.
func writeProblem(w http.ResponseWriter, status int, code errs.Code, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(newProblem(status, code, detail))
}
