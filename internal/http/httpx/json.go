package httpx

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// ReadJSON decodes the body of a request. It ignores Content-Type, which
// curl -d sets to that of a form.
func ReadJSON(r *http.Request, into any) error {
	data := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, data); err != nil {
		return err
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return NewError(http.StatusBadRequest, "the body is empty; send a JSON object")
	case !utf8.Valid(data): // the decoder would silently alter it
		return NewError(http.StatusBadRequest, "the body is not valid UTF-8; convert it")
	}
	if err := checkShape(data); err != nil {
		return err
	}
	return Decode(data, into)
}

// Decode refuses unknown fields, since ignoring one could drop a restriction.
func Decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
			return NewError(http.StatusBadRequest, "the body goes on after its JSON value; send one object")
		}
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return errs.Invalid("", "expected %s in JSON, not %.80s", nameOf(mismatch.Type), mismatch.Value)
		}
		// The path holds the Go names of embedded structs too.
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return errs.Invalid(field, "expected %s, not %.80s", nameOf(mismatch.Type), mismatch.Value)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		name, _ = strconv.Unquote(name)
		return errs.Invalid(name[:min(len(name), 80)], "is not a field that can be set here; remove it, or check its spelling")
	}
	return NewError(http.StatusBadRequest, "the body is not JSON: %s", err)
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
