package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/http/httpx"
)

// bodyReader is a handler's input that has a request body. An input becomes one by embedding jsonBody or fileBody.
type bodyReader interface {
	// describeBody returns the body's entry in the OpenAPI document.
	describeBody(huma.Registry) *huma.RequestBody
	// readBody fills in the input from the request.
	readBody(*http.Request) error
}

// jsonBody gives an input a JSON body of type T.
//
// huma only documents the body, so struct tags such as maxLength are not enforced here. Decoding it without huma parses
// it only once, checks a link in a batch exactly like a single one, and leaves every rule about values to the services.
type jsonBody[T any] struct{ body T }

func (*jsonBody[T]) describeBody(schemas huma.Registry) *huma.RequestBody {
	return &huma.RequestBody{
		Required: true,
		Content:  map[string]*huma.MediaType{"application/json": {Schema: schemaFor[T](schemas)}},
	}
}

func (b *jsonBody[T]) readBody(r *http.Request) error { return httpx.ReadJSON(r, &b.body) }

// optionalJSONBody is a jsonBody that a request may leave out.
type optionalJSONBody[T any] struct{ jsonBody[T] }

func (b *optionalJSONBody[T]) describeBody(schemas huma.Registry) *huma.RequestBody {
	described := b.jsonBody.describeBody(schemas)
	described.Required = false
	return described
}

func (b *optionalJSONBody[T]) readBody(r *http.Request) error {
	if r.ContentLength == 0 {
		return nil
	}
	return b.jsonBody.readBody(r)
}

// optional is an httpx.Optional that huma can document.
type optional[T any] struct{ httpx.Optional[T] }

// Schema implements huma.SchemaProvider. It describes the field as a T that may be null.
func (optional[T]) Schema(schemas huma.Registry) *huma.Schema {
	schema := *schemaFor[T](schemas)
	schema.Nullable = true
	return &schema
}
