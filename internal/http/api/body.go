package api

import (
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/http/httpx"
)

// jsonBody gives an input a JSON body. huma only describes it. It is decoded
// here, once, so that a link in a batch is checked just like one on its own and
// every rule about values stays in manage.
type jsonBody[T any] struct{ body T }

type withBody interface {
	describe(huma.Registry) *huma.RequestBody
	read(*http.Request) error
}

func (*jsonBody[T]) describe(schemas huma.Registry) *huma.RequestBody {
	return &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/json": {Schema: schemas.Schema(reflect.TypeFor[T](), true, "")},
	}}
}

func (b *jsonBody[T]) read(r *http.Request) error { return httpx.ReadJSON(r, &b.body) }

// optional is a httpx.Optional that huma can describe.
type optional[T any] struct{ httpx.Optional[T] }

// Schema describes the field as a T that may be null.
func (optional[T]) Schema(schemas huma.Registry) *huma.Schema {
	schema := *schemas.Schema(reflect.TypeFor[T](), true, "")
	schema.Nullable = true
	return &schema
}

func parseTime(text string) (time.Time, error) {
	return time.Parse(time.RFC3339, strings.ToUpper(text))
}
