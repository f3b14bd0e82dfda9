package dashboard

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// This file handles the requests that arrive after their session has ended.
//
// The input of a form is not lost. The sign-in page is shown in place of the form's result, with the input as a draft
// in a hidden field. Signing in stores the draft and redirects to it, which shows the form again, filled in. The form
// is not submitted for the user, because its CSRF token can no longer be checked.

const (
	// draftInput holds the URL that a form was posted to, a space, and the form's encoded values.
	draftInput    = "draft"
	draftLifetime = time.Hour
)

// restoredDraftKey is the context key that marks the requests of showDraft.
type restoredDraftKey struct{}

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
	if r.http.URL.Path == passwordPath || r.http.URL.Path == oidcLinkPath {
		clear(draft) // A user's password is never sent back to the browser.
	}
	if !draft.Has("back") {
		draft.Set("back", r.referringPage()) // The sign-in page will be the referrer from now on.
	}
	r.form = newForm()
	r.form.Set(draftInput, r.http.URL.RequestURI()+" "+draft.Encode())
	r.status = http.StatusForbidden
	return d.showSignIn(r)
}

// redirectToDraft ends a sign-in that came with a draft. If it showed the form at once instead, the browser would keep
// the user's password with that page in its history.
func (d *Dashboard) redirectToDraft(r *request) error {
	token, err := d.Idempotency.Stash(r.ctx, r.principal, []byte(r.form.Get(draftInput)), draftLifetime)
	if err != nil {
		return err
	}
	return r.redirect(draftsPath+token, "")
}

// showDraft shows the form of a draft, by sending it to its route as a POST that showIfDraft intercepts.
func (d *Dashboard) showDraft(r *request) error {
	draft, err := d.Idempotency.Unstash(r.ctx, r.principal, r.http.PathValue("token"))
	if err != nil {
		return err
	}
	action, values, _ := strings.Cut(string(draft), " ")
	if !isDashboardPath(action) {
		return r.redirect(homePath, "")
	}
	ctx := context.WithValue(r.ctx, restoredDraftKey{}, true)
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, action, strings.NewReader(values))
	if err != nil {
		return err
	}
	post.Host = r.http.Host
	post.RemoteAddr = r.http.RemoteAddr
	post.Header = r.http.Header.Clone()
	post.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if _, pattern := d.mux.Handler(post); !d.formPatterns[pattern] {
		return r.redirect(homePath, "")
	}
	d.mux.ServeHTTP(r.w, post)
	return nil
}

// showIfDraft is middleware that shows the form, and does not submit it, if the request comes from showDraft.
func showIfDraft(next, show handler) handler {
	return func(r *request) error {
		if r.ctx.Value(restoredDraftKey{}) == nil {
			return next(r)
		}
		r.warning = "You are signed in again. Nothing has been done yet, so check this page and try again."
		return show(r)
	}
}
