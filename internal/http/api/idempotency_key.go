package api

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/http/httpx"
)

const (
	idempotencyKeyHeader    = "Idempotency-Key"
	maxIdempotencyKeyLength = 255
)

// quotedKey matches a string of RFC 8941, which is how the IETF's draft on Idempotency-Key has a key written.
var quotedKey = regexp.MustCompile(`^"(?:[^"\\]|\\["\\])*"$`)

// idempotencyKey returns the key in a request's header, or "" if there is no such header. A key is the same with and
// without double quotes.
func idempotencyKey(header http.Header) (string, error) {
	values := header[idempotencyKeyHeader]
	if len(values) == 0 {
		return "", nil
	}
	if len(values) > 1 {
		return "", badIdempotencyKey("is given more than once; send one key")
	}
	key := strings.Trim(values[0], " \t")
	if strings.HasPrefix(key, `"`) {
		if !quotedKey.MatchString(key) {
			return "", badIdempotencyKey("begins with a double quote, but is not one quoted string; send one key")
		}
		key = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(key[1 : len(key)-1])
	}
	switch {
	case key == "":
		return "", badIdempotencyKey("is empty; send a new random value, such as a UUID, or leave the header out")
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", badIdempotencyKey("may have only printable ASCII characters")
	case len(key) > maxIdempotencyKeyLength:
		return "", httpx.NewError(http.StatusBadRequest,
			"%s has %d characters; send at most %d", idempotencyKeyHeader, len(key), maxIdempotencyKeyLength)
	}
	return key, nil
}

func badIdempotencyKey(problem string) error {
	return httpx.NewError(http.StatusBadRequest, "%s %s", idempotencyKeyHeader, problem)
}

// checkIdempotencyKey rejects the header on a POST route that does not honour it, since the client would take a retry
// to be safe. A request with any other method can be repeated without a key.
func (rt route) checkIdempotencyKey(r *http.Request) error {
	if r.Method != http.MethodPost || rt.createsLinks || len(r.Header[idempotencyKeyHeader]) == 0 {
		return nil
	}
	return badIdempotencyKey("works only on POST /api/links and POST /api/links/batch; leave it out here")
}

// documentIdempotencyKey adds the header to a registered POST route of the OpenAPI document, and describes the body of
// the route's output as a T.
func documentIdempotencyKey[T any](a *API, path, status string) {
	document := a.huma.OpenAPI()
	operation := document.Paths[path].Post
	operation.Parameters = append(operation.Parameters, &huma.Param{
		Name: idempotencyKeyHeader,
		In:   "header",
		Description: "Makes a retry safe. For 24 hours, the same key and body from the same account get the first " +
			"answer again. Another body gets 422. Use a new random value, such as a UUID, for each request.",
		Schema: &huma.Schema{Type: huma.TypeString, MinLength: new(1), MaxLength: new(maxIdempotencyKeyLength)},
	})
	response := operation.Responses[status]
	response.Content = map[string]*huma.MediaType{
		"application/json": {Schema: schemaFor[T](document.Components.Schemas)},
	}
	delete(response.Headers, "Content-Type")
}
