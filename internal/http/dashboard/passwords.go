package dashboard

// setPasswordPage is the data of set_password.html.
type setPasswordPage struct {
	UserName string
}

// showSetPassword shows the page of a one-time link, whose path ends in a reset token.
func (d *Dashboard) showSetPassword(r *request) error {
	user, err := d.Passwords.ResetTokenUser(r.ctx, r.http.PathValue("secret"))
	if err != nil {
		back := pageLink{Label: "Go to your links", Path: homePath}
		return r.refuse(err, refusal{Title: "This link no longer works", Back: back})
	}
	return r.render("set_password", setPasswordPage{UserName: user.Name})
}

// setPassword uses up a reset token, and signs its user in.
func (d *Dashboard) setPassword(r *request) error {
	if err := r.checkSessionCookieAccepted(); err != nil {
		return err
	}
	session, err := d.Passwords.CompleteReset(r.ctx, r.http.PathValue("secret"), r.form.Get("password"))
	if err != nil {
		return r.rejectForm(err, d.showSetPassword)
	}
	r.setSessionCookie(session)
	return r.redirect(homePath, "Your password is set. Welcome to Atajo.")
}

// passwordPage is the data of password.html.
type passwordPage struct {
	Linked  bool // The user has an identity with which they can sign in.
	CanLink bool // The user may link their identity at the OpenID provider.
}

func (d *Dashboard) showChangePassword(r *request) error {
	methods := d.Sessions.Methods()
	if err := methods.CheckPasswords(); err != nil {
		return err
	}
	user := r.principal.Account
	linked := methods.Accepts(user.External)
	return r.render("password", passwordPage{Linked: linked, CanLink: d.OIDC != nil && user.HasPassword && !linked})
}

// changePassword ends all of the user's sessions, and gives this browser a new one.
func (d *Dashboard) changePassword(r *request) error {
	session, err := d.Passwords.Change(r.ctx, r.principal, r.form.Get("current"), r.form.Get("password"))
	if err != nil {
		return r.rejectForm(err, d.showChangePassword)
	}
	r.setSessionCookie(session)
	return r.redirect(passwordPath, "Your password is changed, and you are signed out everywhere else.")
}
