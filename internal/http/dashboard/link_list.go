package dashboard

import (
	"cmp"
	"net/url"
	"strings"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

const linksPerPage = 25

// After a link is created, these query parameters tell the list which link to announce.
const (
	createdCodeParam   = "created"
	createdDomainParam = "on" // Absent for the default domain.
)

// aliasParam fills in the alias of the form for a new link. createdDomainParam then fills in its domain.
const aliasParam = "alias"

// linksPage is the data of links.html, which has the form for a new link and the list of links.
type linksPage struct {
	linkFormData
	Rows  []listRow
	Pager pager

	Created   *link.Link // The link that was just created, or nil.
	Filter    links.ListRequest
	Filtered  bool          // Filter leaves out some of the owner's links, and does not only sort them.
	Statuses  []link.Status // The choices of the status filter.
	TagFilter tagFilter
	ListError string // Why the links could not be listed, if they could not.
	// CorrectedURL is the URL without the parameters that the page does not read, or "" if it has none of those.
	CorrectedURL string

	Returned     bool   // The user has come back to a row, after an action on its link.
	BackURL      string // The URL of this page, for the "back" input of those actions.
	FirstPageURL string // The URL of the list's first page, if this is another.
	LiveURL      string // The URL from which the script refreshes the rows.
}

// WantsFocus reports whether the form for a new link should have the focus, which scrolls the page to it.
func (p linksPage) WantsFocus() bool {
	return p.Created == nil && !p.Filtered && p.Pager.Previous == "" && !p.Returned
}

// URLWithFilter returns the URL of the list's first page, with one part of the filter set, or removed if value is
// empty.
func (v view) URLWithFilter(name, value string) string {
	query := v.request.firstPageQuery()
	setParams(query, name, value)
	return withQuery(homePath, query)
}

func (d *Dashboard) showLinks(r *request) error {
	if r.http.URL.Query().Has(liveRowsParam) {
		return d.showLiveRows(r)
	}
	formData, err := d.loadLinkFormData(r, nil)
	if err != nil {
		return err
	}
	if !r.isPost() {
		// The query holds the list's filter, which must not prefill the form for a new link.
		r.form = prefilledLinkForm(r.http.URL.Query())
		r.setTicketCookie(r.session) // A session that began under an older release has none.
	}
	filter := linkFilter(r)
	data := linksPage{
		linkFormData: formData,
		Filter:       filter,
		Filtered:     cmp.Or(filter.Search, filter.Domain, filter.Status) != "" || !filter.Criteria.SelectsAll(),
		Statuses:     link.Statuses(),
		BackURL:      withQuery(homePath, r.pageQuery()),
	}

	if filter.Page.Cursor != "" {
		data.FirstPageURL = withQuery(homePath, r.firstPageQuery())
	}
	data.TagFilter, err = d.loadTagFilter(r, filter)
	if err != nil {
		return err
	}

	if err := r.checkParams(linkFilterParams(), linkListParams()); err != nil {
		data.ListError = r.recordError(err).Error()
		data.CorrectedURL = withQuery(homePath, r.queryWithOnly(append(linkFilterParams(), linkListParams()...)))
		return r.render("links", data)
	}

	// If the list fails, for example because a search timed out, the rest of the page is still shown.
	found, err := d.Links.List(r.ctx, r.principal, filter)
	if err != nil {
		data.ListError = r.recordError(err).Error()
	}
	data.Rows = d.newListRows(found.Items)
	data.Pager = newListPage(r, found).Pager
	data.LiveURL = r.liveRowsURL(found.Items)
	if position, ok := r.returnPosition(); ok {
		data.Returned = true
		anchorNearestRow(data.Rows, filter.Sort, position)
	}

	query := r.http.URL.Query()
	if code := query.Get(createdCodeParam); code != "" {
		// The link may have been deleted since, and is then not announced.
		ref := link.Ref{Domain: query.Get(createdDomainParam), Code: code}
		data.Created, _ = d.Links.Get(r.ctx, r.principal, ref)
	}
	return r.render("links", data)
}

// prefilledLinkForm returns the form for a new link, with what page.CreateURL has put in the query.
func prefilledLinkForm(query url.Values) *form {
	f := newForm()
	if alias := query.Get(aliasParam); alias != "" {
		f.Set("alias", alias)
		f.Set("domain", query.Get(createdDomainParam))
	}
	return f
}

// linkFilterParams returns the query parameters that narrow the list.
func linkFilterParams() []string {
	return []string{
		"q", "tag", "domain", "status", "opened", "createdFrom", "createdTo", "externalId", "anonymous", "maker",
		ownerParam,
	}
}

// linkListParams returns the other query parameters that the list reads.
func linkListParams() []string {
	return []string{"sort", afterParam, beforeParam, returnParam, createdCodeParam, createdDomainParam, aliasParam}
}

// linkFilter returns the filter, order and page that the URL asks for.
func linkFilter(r *request) links.ListRequest {
	query := r.http.URL.Query()
	return links.ListRequest{
		Filter: links.Filter{
			Search: query.Get("q"),
			Domain: query.Get("domain"),
			Owner:  query.Get(ownerParam),
		},
		Criteria: links.Criteria{
			Tags:        tagsInQuery(query),
			ExternalID:  strings.TrimSpace(query.Get("externalId")),
			Opened:      query.Get("opened"),
			CreatedFrom: query.Get("createdFrom"),
			CreatedTo:   query.Get("createdTo"),
			Zone:        r.zone.String(),
			Anonymous:   query.Get("anonymous"),
			Maker:       strings.TrimSpace(query.Get("maker")),
		},
		Status: query.Get("status"),
		Sort:   query.Get("sort"),
		Page:   r.pageRequest(linksPerPage),
	}
}
