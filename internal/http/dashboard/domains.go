package dashboard

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/domains"
)

// domainsPage is the data of domains.html.
type domainsPage struct {
	listPage[link.Domain]
	Obstacle string // The existing domain because of which a new one was refused, if any.

	Certificates map[string]domainCertificates // By the domain's name.
}

// domainPage is the data of domain.html.
type domainPage struct {
	Domain    link.Domain
	Deletable bool
	BackPath  string // The page of the list that led here.

	Certificates domainCertificates
}

// domainName returns the name of a link's domain as text to read, in its own script. A path, a form's value or a URL
// to copy needs the ASCII form instead.
func (d *Dashboard) domainName(l *link.Link) string { return link.DisplayHost(d.Domains.NameOf(l)) }

func domainPath(name string) string { return domainsPath + "/" + url.PathEscape(name) }

func (d *Dashboard) showDomains(r *request) error { return d.renderDomains(r, "") }

func (d *Dashboard) renderDomains(r *request, obstacle string) error {
	found, err := d.Domains.List(r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	byDomain, err := d.certificatesOf(r, found.Items...)
	if err != nil {
		return err
	}
	return r.render("domains", domainsPage{listPage: newListPage(r, found), Obstacle: obstacle, Certificates: byDomain})
}

// submitDomain adds the domain that was entered, unless existing links may lead to it. Then it asks first.
func (d *Dashboard) submitDomain(r *request) error {
	preview, err := d.Domains.Preview(r.ctx, r.principal, r.form.trimmed("name"))
	if err != nil {
		return r.rejectForm(err, func(r *request) error { return d.renderDomains(r, obstacleOf(err)) })
	}
	if !preview.Links.None() {
		return r.redirect(r.withBack(domainPath(preview.Name)+"/add"), "")
	}
	return d.createDomain(r, preview.Name)
}

func (d *Dashboard) askToAddDomain(r *request) error {
	preview, err := d.Domains.Preview(r.ctx, r.principal, r.http.PathValue("name"))
	if err != nil {
		return refuseNewDomain(r, err)
	}
	name := link.DisplayHost(preview.Name)
	page := confirmPage{
		Icon:       "globe",
		Title:      "Add " + name + "?",
		Text:       name + " is the target of " + preview.Links.String() + ".",
		Affected:   preview.Links,
		Button:     "Add the domain",
		Harmless:   preview.Links.None(),
		CancelPath: r.returnPath(domainsPath),
	}
	if !preview.Links.None() {
		page.Warning = domains.TakeoverEffect
		page.Notes = []string{"To keep them working, change their targets first, or add a subdomain instead."}
	}
	return r.render("confirm", page)
}

func (d *Dashboard) addDomain(r *request) error { return d.createDomain(r, r.http.PathValue("name")) }

func (d *Dashboard) createDomain(r *request, name string) error {
	domain, err := d.Domains.Create(r.ctx, r.principal, name, domains.Fields{})
	if err != nil {
		return refuseNewDomain(r, err)
	}
	message := "Added " + link.DisplayHost(domain.Name) + ". " + d.Domains.DNSAdvice(domain)
	return r.redirect(r.returnPath(domainsPath), message)
}

func refuseNewDomain(r *request, err error) error {
	obstacle := obstacleOf(err)
	edit := pageLink{Label: "Edit " + link.DisplayHost(obstacle), Path: domainPath(obstacle)}
	return r.refuse(err, refusal{
		Title: "The domain was not added",
		Links: linkIf(obstacle != "", edit),
		Back:  r.backTo(domainsPath, "domains"),
	})
}

// obstacleOf returns the name of the existing domain because of which a new one was refused, or "".
func obstacleOf(err error) string {
	if obstacle, ok := errors.AsType[*domains.ObstacleError](err); ok {
		return obstacle.Domain
	}
	return ""
}

func (d *Dashboard) showDomain(r *request) error {
	domain, err := d.Domains.Get(r.principal, r.http.PathValue("name"))
	if err != nil {
		return r.refuse(err, refusal{Title: "No such domain", Back: r.backTo(domainsPath, "domains")})
	}
	err = d.Domains.CheckDelete(r.ctx, r.principal, domain.Name)
	if err != nil && errs.KindOf(err) != errs.KindConflict {
		return err
	}
	page := domainPage{Domain: domain, Deletable: err == nil, BackPath: r.returnPath(domainsPath)}
	byDomain, err := d.certificatesOf(r, domain)
	if err != nil {
		return err
	}
	page.Certificates = byDomain[domain.Name]
	r.beginEdit(newDomainForm(domain))
	return r.render("domain", page)
}

// newDomainForm returns the edit form of a domain, filled in with its current values.
func newDomainForm(domain link.Domain) *form {
	f := newForm()
	f.Set("rootUrl", domain.RootURL)
	f.Set("notFoundUrl", domain.NotFoundURL)
	f.Set("unknownPathUrl", domain.UnknownPathURL)
	f.setCheckbox("suggest", domain.Suggest)
	f.Set("appleAppSiteAssociation", indentIfSmall(domain.AppleAppSiteAssociation))
	f.Set("assetLinks", indentIfSmall(domain.AssetLinks))
	return f
}

// indentIfSmall lays JSON out for editing, with the line ends that a browser submits. Large JSON stays compact, or the
// form could outgrow the limit on its size.
func indentIfSmall(compact string) string {
	const maxIndentedBytes = 32 << 10
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(compact), "", "  ") != nil || indented.Len() > maxIndentedBytes {
		return compact
	}
	return strings.ReplaceAll(indented.String(), "\n", "\r\n")
}

func (d *Dashboard) editDomain(r *request) error {
	e := newEdit(r.form, []editField{
		{label: "address for the root", inputs: []string{"rootUrl"}},
		{label: "address for unknown codes", inputs: []string{"notFoundUrl"}},
		{label: "address for unknown paths", inputs: []string{"unknownPathUrl"}},
		{label: "setting for suggestions", inputs: []string{"suggest"}},
		{label: "file for iOS", inputs: []string{"appleAppSiteAssociation"}, secret: true}, // too long to quote
		{label: "file for Android", inputs: []string{"assetLinks"}, secret: true},
	})
	fields := domains.Fields{
		RootURL:                 e.changedURL("rootUrl"),
		NotFoundURL:             e.changedURL("notFoundUrl"),
		UnknownPathURL:          e.changedURL("unknownPathUrl"),
		AppleAppSiteAssociation: e.changedText("appleAppSiteAssociation"),
		AssetLinks:              e.changedText("assetLinks"),
	}
	if suggest := r.form.isChecked("suggest"); suggest != e.original.isChecked("suggest") {
		fields.Suggest = &suggest
	}
	checkForConflict := func(current link.Domain) error { return e.check(newDomainForm(current)) }
	domain, err := d.Domains.EditIf(r.ctx, r.principal, r.http.PathValue("name"), fields, checkForConflict)
	if err != nil {
		return r.rejectEdit(err, e, d.showDomain)
	}
	return r.redirect(r.returnPath(domainsPath), e.savedMessage("the settings of "+link.DisplayHost(domain.Name)))
}

func (d *Dashboard) askToDeleteDomain(r *request) error {
	name := r.http.PathValue("name")
	if err := d.Domains.CheckDelete(r.ctx, r.principal, name); err != nil {
		return d.refuseToDeleteDomain(r, err)
	}
	return r.render("confirm", confirmPage{
		Title:      "Delete " + link.DisplayHost(name) + "?",
		Text:       "It has no links. Every visit to it then gets “not found”, its root included.",
		Button:     "Delete the domain",
		CancelPath: r.returnPath(domainsPath),
	})
}

func (d *Dashboard) deleteDomain(r *request) error {
	name := r.http.PathValue("name")
	if err := d.Domains.Delete(r.ctx, r.principal, name); err != nil {
		return d.refuseToDeleteDomain(r, err)
	}
	return r.redirect(r.returnPath(domainsPath), "Deleted "+link.DisplayHost(name)+".")
}

func (d *Dashboard) refuseToDeleteDomain(r *request, err error) error {
	domain, lookupErr := d.Domains.Get(r.principal, r.http.PathValue("name"))
	hasLinks := lookupErr == nil && domain.ID != link.DefaultDomain
	showLinks := pageLink{Label: "Show its links", Path: withQuery(homePath, url.Values{"domain": {domain.Name}})}
	return r.refuse(err, refusal{
		Title: "The domain was not deleted",
		Links: linkIf(hasLinks, showLinks),
		Back:  r.backTo(domainsPath, "domains"),
	})
}
