package dashboard

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
)

// usersPage is the data of users.html.
type usersPage struct {
	listPage[auth.User]
	PasswordLink *newSecret // The one-time link that was just made for a user to set a password, or nil.
}

func (d *Dashboard) showUsers(r *request) error {
	users, err := d.Users.List(r.ctx, r.principal, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("users", usersPage{listPage: newListPage(r, users), PasswordLink: r.takeSecret()})
}

func (d *Dashboard) createUser(r *request) error {
	user, err := d.Users.Create(r.ctx, r.principal, r.form.trimmed("name"), auth.Role(r.form.Get("role")))
	if err != nil {
		return r.rejectForm(err, d.showUsers)
	}
	return d.issuePasswordLink(r, user.Name)
}

func (d *Dashboard) askToResetPassword(r *request) error {
	name := r.http.PathValue("name")
	return r.render("confirm", confirmPage{
		Title: "Reset the password of " + name + "?",
		Text: "They are signed out, and you get a one-time link at which they choose a new one. " +
			"Their keys and links keep working.",
		Button:     "Reset the password",
		CancelPath: usersPath,
	})
}

func (d *Dashboard) resetUserPassword(r *request) error {
	name := r.http.PathValue("name")
	return d.issuePasswordLink(r, name)
}

// issuePasswordLink removes a user's password, and shows the one-time link at which they can set a new one.
func (d *Dashboard) issuePasswordLink(r *request, userName string) error {
	url, err := d.Passwords.Reset(r.ctx, r.principal, userName)
	if err != nil {
		return err
	}
	return r.redirectWithSecret(usersPath, newSecret{Name: userName, Value: url})
}

func (d *Dashboard) editUser(r *request) error {
	var fields accounts.UserFields
	if r.form.Has("role") {
		fields.Role = new(auth.Role(r.form.Get("role")))
	}
	if r.form.Has("suspended") {
		fields.Suspended = new(r.form.Get("suspended") == "true")
	}
	user, err := d.Users.Edit(r.ctx, r.principal, r.http.PathValue("name"), fields)
	if err != nil {
		return err
	}
	return r.redirect(usersPath, "Changed "+user.Name+".")
}

func (d *Dashboard) askToDeleteUser(r *request) error {
	name := r.http.PathValue("name")
	return r.render("confirm", confirmPage{
		Title:      "Delete " + name + "?",
		Text:       "Their keys stop working. A user who owns links cannot be deleted, but can be suspended.",
		Button:     "Delete the user",
		CancelPath: usersPath,
	})
}

func (d *Dashboard) deleteUser(r *request) error {
	name := r.http.PathValue("name")
	if err := d.Users.Delete(r.ctx, r.principal, name); err != nil {
		return err
	}
	return r.redirect(usersPath, "Deleted "+name+".")
}
