package api_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"atajo/internal/http/reqlog"
	"atajo/internal/testutil/apitest"
)

// documentedOperation is what the OpenAPI document says of a route.
type documentedOperation struct {
	OperationID string
	Scope       string `json:"x-scope"`
	Security    []map[string][]string
	Responses   map[string]struct {
		Codes   []string `json:"x-codes"`
		Headers object
	}
}

// readOperations returns the operations of the OpenAPI document, by the patterns of their routes.
func readOperations(c client) map[string]documentedOperation {
	document := apitest.Decode[struct {
		Paths map[string]map[string]documentedOperation
	}](c.Get("/api/openapi.json").Expect(200))
	operations := map[string]documentedOperation{}
	for path, byMethod := range document.Paths {
		for method, operation := range byMethod {
			operations[strings.ToUpper(method)+" "+path] = operation
		}
	}
	return operations
}

// failOnUndocumentedError wraps the API, so that every test in this package also checks the OpenAPI document: the test
// fails if a route answers with a status and a code that the document does not list for it.
func failOnUndocumentedError(t *testing.T, api http.Handler) http.Handler {
	operations := sync.OnceValue(func() map[string]documentedOperation {
		return readOperations(client{apitest.Client{T: t, Handler: api}})
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		entry := reqlog.NewEntry("", r.Method)
		recorder := &errorRecorder{ResponseWriter: w}
		api.ServeHTTP(recorder, r.WithContext(reqlog.NewContext(r.Context(), entry)))
		if recorder.status < 400 {
			return
		}
		var problem struct{ Code string }
		if err := json.Unmarshal(recorder.body, &problem); err != nil || problem.Code == "" {
			t.Errorf("%s %s: the error has no code: %s", r.Method, r.URL, recorder.body)
		}
		operation, isRoute := operations()[r.Method+" "+entry.Path]
		if isRoute && !slices.Contains(operation.Responses[strconv.Itoa(recorder.status)].Codes, problem.Code) {
			t.Errorf("%s does not document %d %s; add it to the route's errors",
				operation.OperationID, recorder.status, problem.Code)
		}
	})
}

// errorRecorder passes a response on, and keeps its body if it is an error.
type errorRecorder struct {
	http.ResponseWriter
	status int
	body   []byte
}

func (e *errorRecorder) WriteHeader(status int) {
	e.status = status
	e.ResponseWriter.WriteHeader(status)
}

func (e *errorRecorder) Write(data []byte) (int, error) {
	if e.status >= 400 {
		e.body = append(e.body, data...)
	}
	return e.ResponseWriter.Write(data)
}

func (e *errorRecorder) Unwrap() http.ResponseWriter { return e.ResponseWriter }
