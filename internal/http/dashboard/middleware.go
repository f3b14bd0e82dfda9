package dashboard

import (
	"net/http"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/authz"
)

// handler serves one route. It either writes a response, or returns an error, which is shown as the error page.
type handler func(*request) error

// pageRoute registers the handler of a GET, for signed-in users who are permitted an action.
func (d *Dashboard) pageRoute(path string, action authz.Action, h handler) {
	d.publicRoute("GET "+path, requireSession(requirePermission(action, h)))
}

// formRoute registers the handler of a POST, for signed-in users who are permitted an action. show is the handler of
// the page that has the form, or returnToPage if the form is only a button. Whenever submit cannot be called, as when
// the session has ended, show gives the user their input back.
func (d *Dashboard) formRoute(path string, action authz.Action, submit, show handler) {
	submit = requirePermission(action, submit)
	show = requirePermission(action, show)
	showOrSignIn := func(r *request) error {
		if r.principal.Anonymous() {
			return d.askToSignInAgain(r)
		}
		return show(r)
	}
	d.publicFormRoute(path, d.requireFormSession(submit, show), showOrSignIn)
}

// publicFormRoute is formRoute for a form that needs no session. A CSRF token belongs to a session, so the form is
// protected by the origin check alone.
func (d *Dashboard) publicFormRoute(path string, submit, show handler) {
	pattern := "POST " + path
	d.formPatterns[pattern] = true
	d.publicRoute(pattern, showIfDraft(requireBody(d.serveOnce(submit, show), show), show))
}

// publicRoute registers a handler that needs no session.
func (d *Dashboard) publicRoute(pattern string, h handler) {
	d.mux.Handle(pattern, d.serve(d.requireSameOrigin(h)))
}

// returnToPage stands in for the page of a form that has no inputs. It goes back to where the user came from, and
// says there why nothing was done.
func returnToPage(r *request) error {
	if r.form.HasError() {
		return r.redirect(r.returnPath(r.referringPage()), r.form.ErrorFor(""))
	}
	return r.redirect(r.returnPath(r.referringPage()), "")
}

// serve adapts a handler to net/http. It authenticates the session, if there is one, before it calls the handler.
func (d *Dashboard) serve(next handler) http.HandlerFunc {
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		r := newRequest(d, w, httpRequest)
		r.describe()
		if err := d.authenticate(r); err != nil {
			r.renderError(err)
			return
		}
		if err := d.selectOwnerInURL(r); err != nil {
			r.renderError(err)
			return
		}
		if err := next(r); err != nil {
			r.renderError(err)
		}
	}
}

// describe names the request's route and link for the log. It uses the pattern, because a path may hold a token.
func (r *request) describe() {
	if r.ctx.Value(restoredDraftKey{}) != nil {
		return // The request that the client has sent is described already.
	}
	entry := reqlog.FromContext(r.ctx)
	if r.http.Pattern == "/" {
		entry.SetRoute(reqlog.HandlerDashboard, "unknown page", homePath)
	} else {
		entry.SetRoute(reqlog.HandlerDashboard, r.http.Pattern, r.http.Pattern)
	}
	if ref := r.linkRef(); ref.Code != "" {
		entry.Link = ref
	} else if r.isPost() && r.form.Has("alias") {
		entry.Link = link.Ref{Domain: r.form.Get("domain"), Code: r.form.trimmed("alias")}
	}
}

// requireBody is middleware that shows a form again if the server has not accepted what was submitted.
func requireBody(next, show handler) handler {
	return func(r *request) error {
		err := httpx.BodyError(r.http)
		switch {
		case err == nil:
			return next(r)
		case err.Status != http.StatusRequestEntityTooLarge:
			return r.rejectForm(err, show)
		case isUpload(r.http):
			form, _ := uploadFormOf(r.http)
			return r.rejectForm(httpx.NewError(err.Status, "the upload is over 64 MiB; %s", form.tooLarge), show)
		default:
			return r.rejectForm(httpx.NewError(err.Status, "the form is over 1 MiB; go back, and shorten it"), show)
		}
	}
}

// requirePermission is middleware that rejects a user who may not do an action. The services check permissions too;
// this check keeps the user from seeing a form that they could not submit.
func requirePermission(action authz.Action, next handler) handler {
	return func(r *request) error {
		if !authz.Can(r.principal, action) {
			return errs.Forbidden("this page is for admins")
		}
		return next(r)
	}
}
