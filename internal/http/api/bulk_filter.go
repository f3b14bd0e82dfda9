package api

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/core/errs"
	"atajo/internal/service/links"
)

// bulkFilter has the filters of the list of links, under the names of its query parameters.
//
//nolint:lll // A struct tag cannot be wrapped.
type bulkFilter struct {
	Search      optional[string] `json:"q,omitempty" minLength:"1" doc:"A search, as in the list."`
	Owner       optional[string] `json:"owner,omitempty" minLength:"1" doc:"A user or a team. Without it: your own links, or everybody's for an admin."`
	Domain      optional[string] `json:"domain,omitempty" minLength:"1"`
	Status      optional[string] `json:"status,omitempty" minLength:"1" doc:"One of the statuses that the list takes."`
	Tags        filterTags       `json:"tag,omitempty" doc:"A tag, or several of which a link must have all."`
	ExternalID  optional[string] `json:"externalId,omitempty" minLength:"1"`
	Opened      filterBool       `json:"opened,omitempty" doc:"Whether a person has clicked the link."`
	CreatedFrom optional[string] `json:"createdFrom,omitempty" minLength:"1" doc:"A time or a date, inclusive."`
	CreatedTo   optional[string] `json:"createdTo,omitempty" minLength:"1" doc:"A time, exclusive, or a date, whose whole day is included."`
	Zone        optional[string] `json:"tz,omitempty" minLength:"1" doc:"The IANA name of the zone of those dates; UTC unless set."`
	Anonymous   filterBool       `json:"anonymous,omitempty" doc:"For admins: whether the link has no owner."`
	Maker       optional[string] `json:"maker,omitempty" minLength:"1" doc:"For admins: the anonymous links with this maker."`
	All         bool             `json:"all,omitempty" doc:"Needed to delete by a filter that has no condition."`
}

// serviceFilter rejects a filter that is null or blank. A program that lacks a value must not change all links.
func (f bulkFilter) serviceFilter() (links.SelectionFilter, error) {
	lacks := func(o optional[string]) bool { return o.Sent && isBlank(o.OrZero()) }
	for _, field := range []struct {
		name       string
		lacksValue bool
	}{
		{"q", lacks(f.Search)},
		{"owner", lacks(f.Owner)},
		{"domain", lacks(f.Domain)},
		{"status", lacks(f.Status)},
		{"tag", f.Tags.isSent && (len(f.Tags.names) == 0 || slices.ContainsFunc(f.Tags.names, isBlank))},
		{"externalId", lacks(f.ExternalID)},
		{"opened", f.Opened.isSent && f.Opened.text == ""},
		{"createdFrom", lacks(f.CreatedFrom)},
		{"createdTo", lacks(f.CreatedTo)},
		{"tz", lacks(f.Zone)},
		{"anonymous", f.Anonymous.isSent && f.Anonymous.text == ""},
		{"maker", lacks(f.Maker)},
	} {
		if field.lacksValue {
			err := errs.Invalid("filter."+field.name, "has no value; give one, or leave it out")
			return links.SelectionFilter{}, err
		}
	}

	filter := links.SelectionFilter{
		Search: f.Search.OrZero(),
		Owner:  f.Owner.OrZero(),
		Domain: f.Domain.OrZero(),
		Status: f.Status.OrZero(),
		Criteria: links.Criteria{
			Tags:        f.Tags.names,
			ExternalID:  f.ExternalID.OrZero(),
			Opened:      f.Opened.text,
			CreatedFrom: f.CreatedFrom.OrZero(),
			CreatedTo:   f.CreatedTo.OrZero(),
			Zone:        f.Zone.OrZero(),
			Anonymous:   f.Anonymous.text,
			Maker:       f.Maker.OrZero(),
		},
		All: f.All,
	}
	return filter, nil
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// filterTags is one tag or a list of them, as a query may have the parameter once or several times.
type filterTags struct {
	isSent bool
	names  []string
}

// Schema implements huma.SchemaProvider.
func (filterTags) Schema(huma.Registry) *huma.Schema {
	one := &huma.Schema{Type: huma.TypeString, MinLength: new(1)}
	return &huma.Schema{OneOf: []*huma.Schema{one, {Type: huma.TypeArray, Items: one, MinItems: new(1)}}}
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *filterTags) UnmarshalJSON(data []byte) error {
	t.isSent = true
	var one string
	if json.Unmarshal(data, &one) == nil {
		t.names = []string{one}
		return nil
	}
	if json.Unmarshal(data, &t.names) != nil {
		return errs.Invalid("filter.tag", "expected a string, or an array of strings")
	}
	return nil
}

// filterBool is a boolean that may also be a string, as it is in a query. The service checks its text.
type filterBool struct {
	isSent bool
	text   string // empty for null
}

// Schema implements huma.SchemaProvider.
func (filterBool) Schema(huma.Registry) *huma.Schema {
	quoted := &huma.Schema{Type: huma.TypeString, Enum: []any{"true", "false"}}
	return &huma.Schema{OneOf: []*huma.Schema{{Type: huma.TypeBoolean}, quoted}}
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *filterBool) UnmarshalJSON(data []byte) error {
	b.isSent = true
	if json.Unmarshal(data, &b.text) != nil {
		b.text = string(data)
	}
	return nil
}
