package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/link"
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

// read ignores Content-Type, which curl -d sets to that of a form.
func (b *jsonBody[T]) read(r *http.Request) error {
	data := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, data); err != nil {
		return err
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return huma.Error400BadRequest("the body is empty; send a JSON object")
	case !utf8.Valid(data): // the decoder would silently alter it
		return huma.Error400BadRequest("the body is not valid UTF-8; convert it")
	}
	return decode(data, &b.body)
}

// decode refuses unknown fields, since ignoring one could drop a restriction.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
			return huma.Error400BadRequest("the body goes on after its JSON value; send one object")
		}
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return link.Invalid("", "expected a JSON object, not %s", mismatch.Value)
		}
		// The path holds the Go names of embedded structs too.
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return link.Invalid(field, "expected %s, not %.80s", nameOf(mismatch.Type), mismatch.Value)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		name, _ = strconv.Unquote(name)
		return link.Invalid(name[:min(len(name), 80)], "is not a field that can be set here; remove it, or check its spelling")
	}
	return huma.Error400BadRequest("the body is not JSON: " + err.Error())
}

func nameOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}

// optional is a field that may be absent, null or set.
type optional[T any] struct {
	sent  bool
	value *T // nil for null
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.sent = true
	if kind := reflect.TypeFor[T]().Kind(); kind != reflect.Slice {
		return json.Unmarshal(data, &o.value)
	}
	// A misspelled condition must not be ignored either.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&o.value)
}

// Schema describes the field as a T that may be null.
func (optional[T]) Schema(schemas huma.Registry) *huma.Schema {
	schema := *schemas.Schema(reflect.TypeFor[T](), true, "")
	schema.Nullable = true
	return &schema
}

// change returns the field as manage takes it: nil if absent, and zero if null.
func (o optional[T]) change() *T {
	if o.sent && o.value == nil {
		return new(T)
	}
	return o.value
}

func (o optional[T]) orZero() (value T) {
	if o.value != nil {
		value = *o.value
	}
	return value
}

// timeChange is change for a time.
func timeChange(field string, o optional[string]) (*time.Time, error) {
	if !o.sent {
		return nil, nil
	}
	if o.value == nil {
		return &time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, strings.ToUpper(*o.value))
	if err != nil {
		return nil, link.Invalid(field, "%.80q is not an RFC 3339 time; write it as 2027-03-01T12:00:00Z", *o.value)
	}
	if year := t.UTC().Year(); year < 1970 || year > 9999 {
		return nil, link.Invalid(field, "must lie between the years 1970 and 9999; send null for none")
	}
	return &t, nil
}

// orNull returns nil for a value that is not set.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
