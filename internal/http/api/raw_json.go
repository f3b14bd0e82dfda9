package api

import (
	"cmp"
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"
)

// rawJSON is a field whose value the API passes on as text, and leaves to a service to check. In a request it is nil
// only if the field is absent.
type rawJSON struct{ json.RawMessage }

// rawJSONOf returns JSON text as a field, which is null if the text is empty.
func rawJSONOf(text string) rawJSON { return rawJSON{json.RawMessage(cmp.Or(text, "null"))} }

// IsSet reports whether the field has a value other than null.
func (r rawJSON) IsSet() bool { return r.RawMessage != nil && string(r.RawMessage) != "null" }

// change returns the field's text, which may be "null", or nil if the field is absent.
func (r rawJSON) change() *string {
	if r.RawMessage == nil {
		return nil
	}
	return new(string(r.RawMessage))
}

// rawObject is a rawJSON that is documented as any object, or null.
type rawObject struct{ rawJSON }

// Schema implements huma.SchemaProvider.
func (rawObject) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true, Nullable: true}
}

// rawObjectList is a rawJSON that is documented as an array of any objects, or null.
type rawObjectList struct{ rawJSON }

// Schema implements huma.SchemaProvider.
func (rawObjectList) Schema(huma.Registry) *huma.Schema {
	item := &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true}
	return &huma.Schema{Type: huma.TypeArray, Items: item, Nullable: true}
}
