package api

import (
	"errors"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/service/links"
)

// UTM is the JSON form of a link's UTM values. It leaves out those that are not set.
type UTM link.UTM

// Schema implements huma.SchemaProvider.
func (UTM) Schema(schemas huma.Registry) *huma.Schema { return nullableObjectSchema[link.UTM](schemas) }

// utmValues are the UTM values in a request. As with the fields of a link, an absent one stays and null clears one.
type utmValues struct {
	Source   optional[string] `json:"source,omitempty" maxLength:"200" example:"newsletter"`
	Medium   optional[string] `json:"medium,omitempty" maxLength:"200" example:"email"`
	Campaign optional[string] `json:"campaign,omitempty" maxLength:"200" example:"spring"`
	Term     optional[string] `json:"term,omitempty" maxLength:"200"`
	Content  optional[string] `json:"content,omitempty" maxLength:"200"`
}

// utmChange is the "utm" field of a request.
type utmChange struct {
	clearsAll bool // The field is null.
	values    utmValues
}

// Schema implements huma.SchemaProvider.
func (utmChange) Schema(schemas huma.Registry) *huma.Schema {
	return nullableObjectSchema[utmValues](schemas)
}

// UnmarshalJSON implements json.Unmarshaler. It rejects unknown keys, and its errors name a key as in "utm.source".
func (c *utmChange) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		*c = utmChange{clearsAll: true}
		return nil
	}
	err := httpx.Decode(data, &c.values)
	if fieldErr, ok := errors.AsType[*errs.Error](err); ok {
		fieldErr.Field = strings.TrimSuffix("utm."+fieldErr.Field, ".")
	}
	return err
}

// replacement returns the value for links.OptionFields.UTM.
func (c *utmChange) replacement() *link.UTM {
	if c.clearsAll {
		return &link.UTM{}
	}
	return nil
}

// serviceFields returns the value for links.OptionFields.UTMValues.
func (c *utmChange) serviceFields() links.UTMFields {
	return links.UTMFields{
		Source:   c.values.Source.Change(),
		Medium:   c.values.Medium.Change(),
		Campaign: c.values.Campaign.Change(),
		Term:     c.values.Term.Change(),
		Content:  c.values.Content.Change(),
	}
}

// nullableObjectSchema describes a struct that may be null. The schema is inline, because huma cannot mark a reference
// as nullable.
func nullableObjectSchema[T any](schemas huma.Registry) *huma.Schema {
	schema := huma.SchemaFromType(schemas, reflect.TypeFor[T]())
	schema.Nullable = true
	return schema
}
