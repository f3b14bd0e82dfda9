package dashboard

import (
	"maps"
	"net/url"
	"slices"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/errs"
)

// checkParams returns an error if the URL has a parameter that is neither one of the page's filters nor one of the
// others that it reads. If a misspelt filter were ignored, the page would show more than the user takes it to.
func (r *request) checkParams(filters, others []string) error {
	for _, name := range slices.Sorted(maps.Keys(r.http.URL.Query())) {
		if !slices.Contains(filters, name) && !slices.Contains(others, name) {
			known := english.PluralWord(len(filters), "the only filter is ", "the filters are ") +
				english.WordSeries(filters, "and")
			return errs.Invalid("", "the address has %.40q, which is not a filter of this page; %s", name, known)
		}
	}
	return nil
}

// queryWithOnly returns the URL's query without the parameters that are not named.
func (r *request) queryWithOnly(names []string) url.Values {
	query := r.http.URL.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool { return !slices.Contains(names, name) })
	return query
}
