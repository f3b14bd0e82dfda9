package dashboard

import (
	"cmp"
	"net/url"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/links"
)

// linksPerPage is few enough to take in at a glance.
const linksPerPage = 25

// tagsOffered is how many tags the filter and the form suggest.
const tagsOffered = 100

func (c *call) showLinks() error {
	query := c.r.URL.Query()
	filter := links.ListRequest{
		Filter: links.Filter{Search: query.Get("q"), Domain: query.Get("domain"), Owner: query.Get("owner")},
		Tag:    query.Get("tag"),
		Status: query.Get("status"),
		Sort:   query.Get("sort"),
		Page:   c.paging(linksPerPage),
	}
	d, err := c.linkFormData(nil)
	if err != nil {
		return err
	}
	if !c.posted() {
		c.Form = &form{Values: url.Values{}}
	}
	d["Filter"], d["Filtered"], d["Statuses"] = filter, cmp.Or(filter.Search, filter.Domain, filter.Owner, filter.Tag, filter.Status) != "", link.Statuses()

	// A search that takes too long must not take the rest of the page with it.
	page, err := c.Links.List(c.ctx, c.caller, filter)
	if err != nil {
		d["ListProblem"] = c.explain(err).Error()
	}
	d["Links"], d["Pager"] = page.Items, c.pager(page.Next)
	if code := query.Get("created"); code != "" {
		d["Created"], _ = c.Links.Get(c.ctx, c.caller, link.Ref{Domain: query.Get("on"), Code: code}) // it may be gone again
	}
	return c.show("links", d)
}

// linkFormData returns what the form for a link needs. l is nil for a new one.
func (c *call) linkFormData(l *link.Link) (data, error) {
	all := paging.Request{Limit: paging.MaxLimit}
	domains, err := c.Domains.List(c.caller, all)
	if err != nil {
		return nil, err
	}
	tags, err := c.Tags.Names(c.ctx, c.caller, tagsOffered)
	return data{"Link": l, "Domains": domains.Items, "Tags": tags}, err
}

func (c *call) createLink() error {
	c.Form.closeGaps()
	if c.Form.Has("more") {
		return c.showLinks()
	}
	fields, err := c.Form.changes(&form{}, nil, zoneNamed(c.Form.Get("zone")))
	if err != nil {
		return c.refuse(err, c.showLinks)
	}
	request := links.CreateRequest{Fields: fields, Domain: c.Form.Get("domain"), Private: c.Form.Has("private"), Reuse: c.Form.Has("reuse")}
	if alias := c.Form.text("alias"); alias != "" {
		request.Alias = &alias
	}
	l, err := c.Links.Create(c.ctx, c.caller, request)
	if err != nil {
		return c.refuse(err, c.showLinks)
	}
	query := url.Values{"created": {l.Code}}
	if l.DomainName != "" {
		query.Set("on", l.DomainName)
	}
	return c.goTo(withQuery("/-/", query), "")
}
