package dashboard

import (
	"maps"
	"net/url"
	"slices"

	"atajo/internal/core/link"
	"atajo/internal/service/stats"
)

// clickAddress is the address of a page that shows clicks, as statistics or as a list. It holds all that chooses them:
// the link or the owner, the range and the filters. Its methods return changed copies, from which the page makes its
// links, so no link loses a part of that choice. The exported ones are for templates.
type clickAddress struct {
	link  *link.Link // Nil if the page is about many links.
	below string     // The path below that of the statistics, such as "/clicks".
	query url.Values
	// sharedPath is set for the page of a share, and is then its whole path.
	sharedPath string
}

// clickAddress returns the address of this request, without the parameters that choose a format or a page of a list.
func (r *request) clickAddress(l *link.Link, below string) clickAddress {
	a := clickAddress{link: l, below: below, query: url.Values{}}
	names := append(stats.FilterNames(), "range", "from", "to")
	if l == nil {
		names = append(names, ownerParam)
	}
	query := r.http.URL.Query()
	for _, name := range names {
		if query.Has(name) {
			a.query[name] = query[name]
		}
	}
	if back := r.returnPath(""); back != "" {
		a.query.Set("back", back)
	}
	return a
}

// Path returns the address without its query.
func (a clickAddress) Path() string {
	if a.sharedPath != "" {
		return a.sharedPath
	}
	if a.link == nil {
		return overviewPath + a.below
	}
	return "/-/links/" + url.PathEscape(a.link.Code) + a.below
}

// Query returns the query, which a form must submit in hidden inputs.
func (a clickAddress) Query() url.Values { return a.query }

func (a clickAddress) String() string { return withQuery(a.Path(), a.query) }

// Below returns the address of another page about the same clicks. That of their statistics is below "".
func (a clickAddress) Below(path string) clickAddress {
	a.below = path
	return a
}

// With returns the address with the values of a parameter replaced.
func (a clickAddress) With(name string, values ...string) clickAddress {
	a.query = maps.Clone(a.query)
	a.query[name] = values
	return a
}

// Without returns the address without some parameters.
func (a clickAddress) Without(names ...string) clickAddress {
	a.query = maps.Clone(a.query)
	for _, name := range names {
		a.query.Del(name)
	}
	return a
}

// WithoutRange returns the address without the parameters that choose the range.
func (a clickAddress) WithoutRange() clickAddress { return a.Without("range", "from", "to") }

// adding returns the address with one more value of a parameter, unless it has that value already.
func (a clickAddress) adding(name, value string) clickAddress {
	if slices.Contains(a.query[name], value) {
		return a
	}
	return a.With(name, append(slices.Clone(a.query[name]), value)...)
}

// removing returns the address without one value of a parameter.
func (a clickAddress) removing(name, value string) clickAddress {
	isValue := func(other string) bool { return other == value }
	return a.With(name, slices.DeleteFunc(slices.Clone(a.query[name]), isValue)...)
}

// ofLink returns the address of a link's statistics, with the range and with the filters that apply to one link.
func (a clickAddress) ofLink(l *link.Link) clickAddress {
	a = a.Without(ownerParam, stats.FilterTag, stats.FilterDomain).Below("")
	a.link = l
	if l.DomainName != "" {
		return a.With("domain", l.DomainName)
	}
	return a
}

// filterNames returns the parameters that are filters. On a link's pages "domain" is none, as it names the link.
func (a clickAddress) filterNames() []string {
	namesLink := func(name string) bool { return a.link != nil && name == stats.FilterDomain }
	return slices.DeleteFunc(stats.FilterNames(), namesLink)
}

// filter returns the filters as they were written, for a service to check.
func (a clickAddress) filter() stats.Filter {
	filter := stats.Filter{}
	for _, name := range a.filterNames() {
		if values := a.query[name]; len(values) > 0 {
			filter[name] = values
		}
	}
	return filter
}
