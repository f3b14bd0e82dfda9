package api

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/service/authz"
)

// completeDocument adds to the OpenAPI document what huma cannot tell from the Go types: each route's scope, errors and
// rate-limit headers. All routes must be registered by now.
func (a *API) completeDocument() {
	document := a.huma.OpenAPI()
	documentErrorCodes(document.Components.Schemas)
	content := map[string]*huma.MediaType{
		"application/problem+json": {Schema: schemaFor[problem](document.Components.Schemas)},
	}
	for _, rt := range a.routes {
		method, path, _ := strings.Cut(rt.pattern, " ")
		operation := *operationSlot(document.Paths[path], method)
		documentScope(operation, rt)
		documentErrors(operation, rt, content)
		if rt.needs == authz.CreateLinks || rt.needs == authz.ImportLinks {
			documentQuota(operation)
		}
	}
}

// documentErrorCodes adds the field code to the schema of an error.
func documentErrorCodes(schemas huma.Registry) {
	code := &huma.Schema{Type: huma.TypeString, Description: "The cause, for a program to act on."}
	for _, c := range errorCodes() {
		code.Enum = append(code.Enum, string(c.code))
	}
	model := schemas.SchemaFromRef(schemaFor[problem](schemas).Ref)
	model.Properties["code"] = code
	model.Required = append(model.Required, "code")
}

// documentScope names the least scope of a route for people, and twice for tools: OpenAPI's own place for it is in the
// security requirements, where many of them look only for OAuth.
func documentScope(operation *huma.Operation, rt route) {
	scopes := []string{}
	scope, sentence := "any", "Takes a key of any scope."
	if rt.needs != "" {
		scope = string(rt.needs.Scope())
		scopes = append(scopes, scope)
		sentence = "Needs a key with the " + scope + " scope, or one that includes it."
	}
	if rt.createsLinks {
		sentence += " A server that runs with --anonymous needs none."
	}
	operation.Description = strings.TrimSpace(operation.Description + " " + sentence)
	operation.Security = []map[string][]string{{"bearer": scopes}, {"header": scopes}}
	operation.Extensions = map[string]any{"x-scope": scope}
}

// documentErrors gives an operation a response for each status of its errors, which lists their codes.
func documentErrors(operation *huma.Operation, rt route, content map[string]*huma.MediaType) {
	possible := errorCodesOf(rt, operation)
	byStatus := map[int][]errorCode{}
	for _, c := range errorCodes() {
		if slices.Contains(possible, c.code) {
			byStatus[c.status] = append(byStatus[c.status], c)
		}
	}
	for status, codes := range byStatus {
		lines := showEach(codes, func(c errorCode) string { return "- `" + string(c.code) + "`: " + c.meaning })
		response := &huma.Response{
			Description: strings.Join(lines, "\n"),
			Content:     content,
			Extensions:  map[string]any{"x-codes": showEach(codes, func(c errorCode) string { return string(c.code) })},
		}
		if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
			response.Headers = map[string]*huma.Param{"Retry-After": {
				Description: "The seconds to wait before trying again.",
				Schema:      &huma.Schema{Type: huma.TypeInteger},
			}}
		}
		operation.Responses[strconv.Itoa(status)] = response
	}
	operation.Responses["default"] = &huma.Response{Description: "Any other error", Content: content}
}

// documentQuota adds the rate-limit headers to an operation's successes and to its 429.
func documentQuota(operation *huma.Operation) {
	for status, response := range operation.Responses {
		if status[0] == '2' || status == "429" {
			headers := quotaHeaders()
			maps.Copy(headers, response.Headers)
			response.Headers = headers
		}
	}
}
