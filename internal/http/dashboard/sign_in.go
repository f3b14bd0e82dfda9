package dashboard

import "atajo/internal/core/errs"

// signInPage is the data of sign_in.html.
type signInPage struct {
	AdminNeedsPassword bool // No admin has set a password yet, so the page says how to.
}

func (d *Dashboard) showSignIn(r *request) error {
	if !r.isPost() && !r.principal.Anonymous() {
		return r.redirect(r.returnPath(homePath), "")
	}
	needsPassword, err := d.Passwords.AdminNeedsPassword(r.ctx)
	if err != nil {
		return err
	}
	return r.render("sign_in", signInPage{AdminNeedsPassword: needsPassword})
}

func (d *Dashboard) signIn(r *request) error {
	if err := r.checkSessionCookieAccepted(); err != nil {
		return err
	}
	session, err := d.Sessions.SignIn(r.ctx, r.form.Get("name"), r.form.Get("password"), r.principal.ClientAddress)
	if err != nil {
		return r.rejectForm(err, d.showSignIn)
	}
	r.setSessionCookie(session)
	if !r.form.Has(draftInput) {
		return r.redirect(r.returnPath(homePath), "")
	}
	r.principal, err = d.Sessions.Authenticate(r.ctx, session)
	if err != nil {
		return err
	}
	return d.redirectToDraft(r)
}

// signOut also works if the session has ended already. A form from an earlier session must not end this one.
func (d *Dashboard) signOut(r *request) error {
	if !r.principal.Anonymous() {
		if !r.hasCSRFToken() {
			return errs.Forbidden("the page was from an earlier sign-in, so you are still signed in; sign out here")
		}
		if err := d.Sessions.SignOut(r.ctx, sessionToken(r.http)); err != nil {
			return err
		}
	}
	r.deleteSessionCookie()
	return r.redirect(signInPath, "You are signed out.")
}
