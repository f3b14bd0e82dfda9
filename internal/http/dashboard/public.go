package dashboard

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

// publicPage is the data of public.html, where anybody can shorten a URL if the server runs with --anonymous.
type publicPage struct {
	Created *link.Link // The link that was just created, or nil.
}

// anonymousPrincipal returns the principal of the public form, which is anonymous even if the user is signed in.
func (r *request) anonymousPrincipal() auth.Principal {
	return auth.Principal{ClientAddress: r.principal.ClientAddress}
}

func (d *Dashboard) showPublicForm(r *request) error {
	if err := d.Links.AuthorizeCreate(r.anonymousPrincipal()); err != nil {
		return r.redirect(homePath, "")
	}
	return r.render("public", publicPage{})
}

func (d *Dashboard) createAnonymousLink(r *request) error {
	principal := r.anonymousPrincipal()
	if err := d.Links.AuthorizeCreate(principal); err != nil {
		return errs.Forbidden("only its users can make links here")
	}
	fields := links.Fields{URL: new(r.form.urlValue("url"))}
	created, err := d.Links.Create(r.ctx, principal, links.CreateRequest{Fields: fields})
	if err != nil {
		return r.rejectForm(err, d.showPublicForm)
	}
	r.form.Del("url")
	return r.render("public", publicPage{Created: created})
}
