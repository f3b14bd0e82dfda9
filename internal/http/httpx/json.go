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

const byteOrderMark = "\uFEFF"

// ReadJSON decodes the body of a request with Decode. It ignores Content-Type, because curl -d labels JSON as a form.
// The request's ContentLength must be known and limited, which package server ensures.
func ReadJSON(r *http.Request, into any) error {
	data := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, data); err != nil {
		return err
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	if len(bytes.TrimSpace(data)) == 0 {
		return NewError(http.StatusBadRequest, "the body is empty; send a JSON object")
	}
	// encoding/json would silently replace invalid bytes.
	if !utf8.Valid(data) {
		return NewError(http.StatusBadRequest, "the body is not valid UTF-8; convert it")
	}
	if err := checkJSONLimits(data); err != nil {
		return err
	}
	return Decode(data, into)
}

// Decode decodes one JSON value, and returns errors that are fit to show to the client. It rejects unknown fields,
// because ignoring a misspelled one could drop a restriction such as a password.
func Decode(data []byte, into any) error {
	decoder := newStrictDecoder(data)
	if err := decoder.Decode(into); err != nil {
		return explainDecodeError(err)
	}
	rest := data[decoder.InputOffset():]
	if len(bytes.TrimSpace(rest)) > 0 {
		return NewError(http.StatusBadRequest, "the body goes on after its JSON value; send one object")
	}
	return nil
}

func newStrictDecoder(data []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder
}

// explainDecodeError rewords an error of encoding/json, so that it names the JSON field and no Go type.
func explainDecodeError(err error) error {
	if explained, ok := errors.AsType[*errs.Error](err); ok { // from a field's own UnmarshalJSON
		return explained
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		expected := describeType(mismatch.Type)
		if mismatch.Field == "" {
			return errs.Invalid("", "expected %s in JSON, not %.80s", expected, mismatch.Value)
		}
		// Field is a dotted path that includes the Go names of embedded structs, so only its last part is shown.
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
		return errs.Invalid(field, "expected %s, not %.80s", expected, mismatch.Value)
	}
	// encoding/json has no error type for an unknown field.
	if quotedName, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		name, _ := strconv.Unquote(quotedName)
		return errs.Invalid(TruncateName(name), "is not a field that can be set here; remove it, or check its spelling")
	}
	return NewError(http.StatusBadRequest, "the body is not JSON: %s", err)
}

// describeType says which JSON values a Go type accepts.
func describeType(t reflect.Type) string {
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
