package dashboard

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// signInPage is the data of sign_in.html.
type signInPage struct {
	AdminNeedsPassword bool   // No admin can sign in yet, so the page says how to set a password.
	SignOnURL          string // Where a sign-in by OpenID Connect starts, or empty if there is none.
}

// SignInMethods returns the ways to sign in that the server offers.
func (v view) SignInMethods() auth.SignInMethods { return v.request.dashboard.Sessions.Methods() }

// CanSignOut is false for a user whom the proxy would sign in again with their next request.
func (v view) CanSignOut() bool { return v.request.principal.SignedInBy != auth.SignInProxy }

func (d *Dashboard) showSignIn(r *request) error {
	if !r.isPost() && !r.principal.Anonymous() {
		return r.redirect(r.returnPath(homePath), "")
	}
	needsPassword, err := d.Sessions.AdminCannotSignIn(r.ctx)
	if err != nil {
		return err
	}
	data := signInPage{AdminNeedsPassword: needsPassword && !d.Sessions.Methods().NoPassword}
	if d.OIDC != nil {
		data.SignOnURL = r.signOnURL(r.returnPath(homePath))
	}
	return r.render("sign_in", data)
}

// resumeDraft answers the button of a user who has signed in at the provider in another tab. A draft could not make
// that journey in this one.
func (d *Dashboard) resumeDraft(r *request) error {
	if r.principal.Anonymous() {
		return r.rejectForm(errs.Unauthenticated("you are not signed in yet"), d.showSignIn)
	}
	return d.redirectToDraft(r)
}

func (d *Dashboard) signIn(r *request) error {
	if r.form.Has("resume") {
		return d.resumeDraft(r)
	}
	if err := r.checkSessionCookieAccepted(); err != nil {
		return err
	}
	session, err := d.Sessions.SignIn(r.ctx, r.form.Get("name"), r.form.Get("password"), r.principal.ClientAddress)
	if err != nil {
		return r.rejectForm(err, d.showSignIn)
	}
	if err := d.useSession(r, session); err != nil {
		return err
	}
	if !r.form.Has(draftInput) {
		return r.redirect(r.returnPath(homePath), "")
	}
	return d.redirectToDraft(r)
}

// signOut also works if the session has ended already. A form from an earlier session must not end this one.
func (d *Dashboard) signOut(r *request) error {
	if !r.principal.Anonymous() {
		if !r.hasCSRFToken() {
			return errs.Forbidden("the page was from an earlier sign-in, so you are still signed in; sign out here")
		}
		if r.principal.SignedInBy == auth.SignInProxy {
			return r.redirect(homePath, "The proxy in front of Atajo signs you in, so sign out there.")
		}
		if err := d.Sessions.SignOut(r.ctx, r.session); err != nil {
			return err
		}
	}
	r.deleteSessionCookie()
	if r.principal.SignedInBy == auth.SignInOIDC {
		return r.redirect(signInPath, "You are signed out of Atajo, but not of your identity provider.")
	}
	return r.redirect(signInPath, "You are signed out.")
}
