package api

import (
	"context"
	"net/http"

	"atajo/internal/core/errs"
	"atajo/internal/service/links"
)

// LinkFilterParams are the filters that the list and the export of links share.
//
//nolint:lll // A struct tag cannot be wrapped.
type LinkFilterParams struct {
	Tags        []string `query:"tag,explode" doc:"May be repeated: a link must have them all."`
	ExternalID  string   `query:"externalId" doc:"The link with exactly this external ID."`
	Opened      string   `query:"opened" enum:"true,false" doc:"Whether a person has clicked the link. Bots and imported clicks do not count."`
	CreatedFrom string   `query:"createdFrom" doc:"A time or a date, inclusive."`
	CreatedTo   string   `query:"createdTo" doc:"A time, exclusive, or a date, whose whole day is included."`
	Zone        string   `query:"tz" doc:"The IANA name of the zone of those dates; UTC unless set."`

	Anonymous string `query:"anonymous" enum:"true,false" doc:"For admins: whether the link has no owner."`
	Maker     string `query:"maker" doc:"For admins: the anonymous links with this maker."`
}

// criteria rejects a filter without a value. A program that lacks the ID which it looks for must not get all links.
func (f LinkFilterParams) criteria(ctx context.Context) (links.Criteria, error) {
	query := ctx.Value(requestKey{}).(*http.Request).URL.Query()
	for _, name := range []string{"externalId", "opened", "anonymous", "maker"} {
		if query.Has(name) && query.Get(name) == "" {
			return links.Criteria{}, errs.Invalid(name, "has no value; give one, or leave the parameter out")
		}
	}
	return links.Criteria(f), nil
}
