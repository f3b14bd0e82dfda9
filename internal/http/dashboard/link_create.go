package dashboard

import (
	"net/url"

	"atajo/internal/service/links"
)

func (d *Dashboard) createLink(r *request) error {
	r.form.dropBlankRows()
	if r.form.asksForRow() {
		return d.showLinks(r)
	}
	fields, err := changedFields(newForm(), r.form, nil)
	if err != nil {
		return r.rejectForm(err, d.showLinks)
	}
	create := links.CreateRequest{
		Fields:  fields,
		Domain:  r.form.Get("domain"),
		Private: r.form.Has("private"),
		Reuse:   r.form.Has("reuse"),
	}
	if alias := r.form.trimmed("alias"); alias != "" {
		create.Alias = &alias
	}
	created, err := d.Links.Create(r.ctx, r.principal, create)
	if err != nil {
		return r.rejectForm(err, d.showLinks)
	}

	query := url.Values{createdCodeParam: {created.Code}}
	if created.DomainName != "" {
		query.Set(createdDomainParam, created.DomainName)
	}
	return r.redirect(withQuery(homePath, query), "")
}
