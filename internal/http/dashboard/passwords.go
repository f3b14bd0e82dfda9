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

func (d *Dashboard) showChangePassword(r *request) error { return r.render("password", nil) }

// changePassword ends all of the user's sessions, and gives this browser a new one.
func (d *Dashboard) changePassword(r *request) error {
	session, err := d.Passwords.Change(r.ctx, r.principal, r.form.Get("current"), r.form.Get("password"))
	if err != nil {
		return r.rejectForm(err, d.showChangePassword)
	}
	r.setSessionCookie(session)
	return r.redirect(passwordPath, "Your password is changed, and you are signed out everywhere else.")
}
