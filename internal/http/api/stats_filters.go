package api

import (
	"net/url"

	"github.com/danielgtaylor/huma/v2"

	"atajo/internal/service/stats"
)

// FilterParams are the query parameters that filter the clicks of one link. Each may be repeated, which means "any of".
//
// The exported fields declare the parameters, and Filter returns their values. Those are read from the query itself,
// because huma skips a repeated parameter whose first value is empty, and the filter would then be ignored.
//
//nolint:lll // A struct tag cannot be wrapped.
type FilterParams struct {
	Referrer    []string `query:"referrer,explode" doc:"A host, (direct) or (unknown). Different filters must all hold, and a repeated one means any of its values."`
	Country     []string `query:"country,explode" doc:"Two letters, such as DE, or (unknown)."`
	City        []string `query:"city,explode" doc:"The English name, or (unknown)."`
	Language    []string `query:"language,explode" doc:"A primary subtag, such as de, or (unknown)."`
	Browser     []string `query:"browser,explode" doc:"Such as Firefox, or (unknown)."`
	System      []string `query:"system,explode" doc:"Such as iOS, or (unknown)."`
	Device      []string `query:"device,explode" doc:"desktop, mobile, tablet or (unknown)."`
	UTMSource   []string `query:"utmSource,explode" doc:"A value of utm_source, or (none)."`
	UTMMedium   []string `query:"utmMedium,explode" doc:"A value of utm_medium, or (none)."`
	UTMCampaign []string `query:"utmCampaign,explode" doc:"A value of utm_campaign, or (none)."`
	BotName     []string `query:"botName,explode" doc:"The name of a bot, such as Googlebot."`
	Bot         []string `query:"bot,explode" doc:"true for the clicks of bots, or false for those of people."`

	values url.Values
}

// Resolve implements huma.Resolver.
func (p *FilterParams) Resolve(ctx huma.Context) []error {
	requestURL := ctx.URL()
	p.values = requestURL.Query()
	return nil
}

// Filter returns the filters that the request has.
func (p *FilterParams) Filter() stats.Filter {
	filter := p.allFilters()
	delete(filter, stats.FilterDomain) // On the routes of one link, it says which link.
	return filter
}

func (p *FilterParams) allFilters() stats.Filter {
	filter := stats.Filter{}
	for _, name := range stats.FilterNames() {
		if p.values.Has(name) {
			filter[name] = p.values[name]
		}
	}
	return filter
}

// ManyLinksFilterParams takes the place of FilterParams on a route that covers many links.
type ManyLinksFilterParams struct {
	FilterParams
	Tag    []string `query:"tag,explode" doc:"A tag that the link has now."`
	Domain []string `query:"domain,explode" doc:"The link's domain."`
}

// Filter returns the filters that the request has, including those of FilterParams.
func (p *ManyLinksFilterParams) Filter() stats.Filter { return p.allFilters() }
