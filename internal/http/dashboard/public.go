package dashboard

import (
	"net/url"

	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

// publicPage is the data of public.html, where anybody can shorten a URL if the server runs with --anonymous.
type publicPage struct {
	Created *link.Link // The link that was just created, or nil. Only its code is set.
}

// hasPublicForm reports whether users who are not signed in may create links.
func (d *Dashboard) hasPublicForm() bool { return d.Links.AuthorizeCreate(auth.Principal{}) == nil }

func (d *Dashboard) showPublicForm(r *request) error {
	if !d.hasPublicForm() {
		return r.redirect(homePath, "")
	}
	var data publicPage
	// The link is not looked up, because the page would then tell anybody which codes exist.
	if created := r.http.URL.Query().Get(createdCodeParam); code.IsWellFormed(created) {
		data.Created = &link.Link{Route: link.Route{Code: created}}
	}
	return r.render("public", data)
}

// submitPublicForm creates a link, which belongs to the user if they are signed in. Browsers do not send the session
// cookie to "/", so the form has no CSRF token even then.
func (d *Dashboard) submitPublicForm(r *request) error {
	if !d.hasPublicForm() {
		return errs.Forbidden("only its users can make links here")
	}
	if r.principal.Anonymous() && r.session != "" {
		// The user expects a link of their own. Without the cookie, a second try makes an anonymous one.
		r.deleteSessionCookie()
		return d.askToSignInAgain(r)
	}
	fields := links.Fields{URL: new(r.form.urlValue("url"))}
	created, err := d.Links.Create(r.ctx, r.principal, links.CreateRequest{Fields: fields})
	if err != nil {
		return r.rejectForm(err, d.showPublicForm)
	}
	if !r.principal.Anonymous() {
		return r.redirect(r.announcementPath(created), "")
	}
	return r.redirect(withQuery(publicFormPath, url.Values{createdCodeParam: {created.Code}}), "")
}
