package dashboard

import (
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/domains"
)

// domainPage is the data of domain.html.
type domainPage struct {
	Domain link.Domain
}

// domainName returns the name of a link's domain as text to read, in its own script. A path, a form's value or a URL
// to copy needs the ASCII form instead.
func (d *Dashboard) domainName(l *link.Link) string { return link.DisplayHost(d.Domains.NameOf(l)) }

func (d *Dashboard) showDomains(r *request) error {
	found, err := d.Domains.List(r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("domains", newListPage(r, found))
}

func (d *Dashboard) createDomain(r *request) error {
	domain, err := d.Domains.Create(r.ctx, r.principal, r.form.trimmed("name"), domains.Fields{})
	if err != nil {
		return r.rejectForm(err, d.showDomains)
	}
	return r.redirect(domainsPath, "Added "+domain.Name+". Point its DNS at this server.")
}

func (d *Dashboard) showDomain(r *request) error {
	domain, err := d.Domains.Get(r.principal, r.http.PathValue("name"))
	if err != nil {
		return err
	}
	if !r.isPost() {
		r.form.Set("rootUrl", domain.RootURL)
		r.form.Set("notFoundUrl", domain.NotFoundURL)
	}
	return r.render("domain", domainPage{Domain: domain})
}

func (d *Dashboard) editDomain(r *request) error {
	fields := domains.Fields{
		RootURL:     new(r.form.urlValue("rootUrl")),
		NotFoundURL: new(r.form.urlValue("notFoundUrl")),
	}
	domain, err := d.Domains.Edit(r.ctx, r.principal, r.http.PathValue("name"), fields)
	if err != nil {
		return r.rejectForm(err, d.showDomain)
	}
	return r.redirect(domainsPath, "Saved "+domain.Name+".")
}

func (d *Dashboard) askToDeleteDomain(r *request) error {
	name := r.http.PathValue("name")
	return r.render("confirm", confirmPage{
		Title: "Delete " + name + "?",
		Text: "Visits to it then count as visits to the default domain. " +
			"A domain that has links cannot be deleted.",
		Button:     "Delete the domain",
		CancelPath: domainsPath,
	})
}

func (d *Dashboard) deleteDomain(r *request) error {
	name := r.http.PathValue("name")
	if err := d.Domains.Delete(r.ctx, r.principal, name); err != nil {
		return err
	}
	return r.redirect(domainsPath, "Deleted "+name+".")
}
