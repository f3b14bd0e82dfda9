package dashboard

import (
	"cmp"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

const linksPerPage = 25

// After a link is created, these query parameters tell the list which link to announce.
const (
	createdCodeParam   = "created"
	createdDomainParam = "on" // Absent for the default domain.
)

// linksPage is the data of links.html, which has the form for a new link and the list of links.
type linksPage struct {
	linkFormData
	listPage[*link.Link]

	Created   *link.Link // The link that was just created, or nil.
	Filter    links.ListRequest
	Filtered  bool          // Filter narrows the list, as opposed to only sorting it.
	Statuses  []link.Status // The choices of the status filter.
	ListError string        // Why the links could not be listed, if they could not.
}

func (d *Dashboard) showLinks(r *request) error {
	formData, err := d.loadLinkFormData(r, nil)
	if err != nil {
		return err
	}
	if !r.isPost() {
		// The query holds the list's filter, which must not prefill the form for a new link.
		r.form = newForm()
	}
	filter := linkFilter(r)
	data := linksPage{
		linkFormData: formData,
		Filter:       filter,
		Filtered:     cmp.Or(filter.Search, filter.Domain, filter.Owner, filter.Tag, filter.Status) != "",
		Statuses:     link.Statuses(),
	}

	// If the list fails, for example because a search timed out, the rest of the page is still shown.
	found, err := d.Links.List(r.ctx, r.principal, filter)
	if err != nil {
		data.ListError = r.recordError(err).Error()
	}
	data.listPage = newListPage(r, found)

	query := r.http.URL.Query()
	if code := query.Get(createdCodeParam); code != "" {
		// The link may have been deleted since, and is then not announced.
		ref := link.Ref{Domain: query.Get(createdDomainParam), Code: code}
		data.Created, _ = d.Links.Get(r.ctx, r.principal, ref)
	}
	return r.render("links", data)
}

// linkFilter returns the filter, order and page that the URL asks for.
func linkFilter(r *request) links.ListRequest {
	query := r.http.URL.Query()
	return links.ListRequest{
		Filter: links.Filter{
			Search: query.Get("q"),
			Domain: query.Get("domain"),
			Owner:  query.Get("owner"),
		},
		Tag:    query.Get("tag"),
		Status: query.Get("status"),
		Sort:   query.Get("sort"),
		Page:   r.pageRequest(linksPerPage),
	}
}
