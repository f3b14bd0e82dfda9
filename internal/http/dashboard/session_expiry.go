package dashboard

import (
	"net/http"
	"net/url"
)

// This file handles the requests that arrive after their session has ended.
//
// The input of a form is not lost. The sign-in page is shown in place of the form's result, with the input as a draft
// in a hidden field, and posts to the form's own URL. Once the user has signed in, the form is shown again, filled in.
// It is not submitted for them, because its CSRF token can no longer be checked.

const draftInput = "draft"

// requireSession is middleware that redirects an anonymous GET to the sign-in page. After signing in, the user returns
// to the page that they asked for.
func requireSession(next handler) handler {
	return func(r *request) error {
		if !r.principal.Anonymous() {
			return next(r)
		}
		back := r.http.URL.RequestURI()
		flash := ""
		// Every download names its format. Returning to one would leave the browser on the sign-in page.
		if r.form.Has("format") {
			back = r.referringPage()
			flash = "Sign in, and then download the file again."
		}
		query := url.Values{}
		if back != homePath {
			query.Set("back", back)
		}
		return r.redirect(withQuery(signInPath, query), flash)
	}
}

// requireFormSession is middleware that calls submit only for a form of the current session. Otherwise it leads the
// user back to the form, which show renders.
func (d *Dashboard) requireFormSession(submit, show handler) handler {
	return func(r *request) error {
		switch {
		case r.form.Has(draftInput):
			return d.signInAndRestoreDraft(r, show)
		case r.principal.Anonymous():
			return d.askToSignInAgain(r)
		case !r.hasCSRFToken():
			r.status = http.StatusForbidden
			r.warning = "The page was from an earlier sign-in, so nothing has been done yet. Check it, and try again."
			return show(r)
		default:
			return submit(r)
		}
	}
}

// askToSignInAgain answers a form with the sign-in page, which keeps the form's input.
func (d *Dashboard) askToSignInAgain(r *request) error {
	draft := r.form.withoutTokens()
	if r.http.URL.Path == passwordPath {
		clear(draft) // A user's password is never sent back to the browser.
	}
	if !draft.Has("back") {
		draft.Set("back", r.referringPage()) // The sign-in page will be the referrer from now on.
	}
	r.form = newForm()
	r.form.Set(draftInput, draft.Encode())
	r.status = http.StatusForbidden
	return d.showSignIn(r)
}

// signInAndRestoreDraft handles the form of askToSignInAgain.
func (d *Dashboard) signInAndRestoreDraft(r *request, show handler) error {
	if err := d.startSession(r); err != nil {
		return r.rejectForm(err, d.showSignIn)
	}
	draft, _ := url.ParseQuery(r.form.Get(draftInput)) // What is malformed is left out.
	r.form = &form{Values: draft}
	r.warning = "You are signed in again. Nothing has been done yet, so check this page and try again."
	return show(r)
}
