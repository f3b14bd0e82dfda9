package dashboard

import (
	"net/http"
	"net/url"

	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
)

// handler serves one route. It either writes a response, or returns an error, which is shown as the error page.
type handler func(*request) error

// pageRoute registers the handler of a GET, for signed-in users who are permitted an action.
func (d *Dashboard) pageRoute(path string, action authz.Action, h handler) {
	d.route("GET "+path, action, h)
}

// formRoute registers the handler of a POST, for signed-in users who are permitted an action. show is the handler of
// the page that has the form, or returnToPage if the form is only a button.
func (d *Dashboard) formRoute(path string, action authz.Action, submit, _ handler) {
	d.route("POST "+path, action, submit)
}

func returnToPage(r *request) error { return r.redirect(r.returnPath(homePath), "") }

func (d *Dashboard) route(pattern string, action authz.Action, h handler) {
	h = requirePermission(action, h)
	h = requireCSRFToken(h)
	h = d.requireSameOrigin(h)
	h = requireSession(h)
	d.mux.Handle(pattern, d.serve(h))
}

// publicRoute registers a handler that needs no session. A CSRF token belongs to a session, so the route's forms are
// protected by the origin check alone.
func (d *Dashboard) publicRoute(pattern string, h handler) {
	d.mux.Handle(pattern, d.serve(d.requireSameOrigin(h)))
}

// serve adapts a handler to net/http. It authenticates the session, if there is one, before it calls the handler.
func (d *Dashboard) serve(next handler) http.HandlerFunc {
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		r := newRequest(d, w, httpRequest)
		var err error
		r.principal, err = d.authenticateSession(r.ctx, httpRequest)
		if err != nil {
			r.renderError(err)
			return
		}
		if err := next(r); err != nil {
			r.renderError(err)
		}
	}
}

// requireSession is middleware that redirects an anonymous request to the sign-in page. After signing in, the user
// returns to the page that they asked for, unless the request was a POST, which a redirect cannot repeat.
func requireSession(next handler) handler {
	return func(r *request) error {
		if !r.principal.Anonymous() {
			return next(r)
		}
		query := url.Values{}
		wanted := r.http.URL.RequestURI()
		if !r.isPost() && wanted != homePath {
			query.Set("back", wanted)
		}
		return r.redirect(withQuery(signInPath, query), "")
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
