package dashboard

import (
	"fmt"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
)

func (c *call) showUsers() error {
	users, err := c.Users.List(c.ctx, c.caller, c.paging(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return c.show("users", data{"Users": users.Items, "Pager": c.pager(users.Next)})
}

func (c *call) createUser() error {
	user, err := c.Users.Create(c.ctx, c.caller, c.Form.text("name"), auth.Role(c.Form.Get("role")))
	if err != nil {
		return c.refuse(err, c.showUsers)
	}
	return c.showPasswordLink(user.Name)
}

func (c *call) showPasswordLink(name string) error {
	url, err := c.Passwords.Reset(c.ctx, c.caller, name)
	if err != nil {
		return err
	}
	return c.show("password_link", data{"Name": name, "URL": url})
}

func (c *call) resetPassword() error {
	name := c.r.PathValue("name")
	return c.confirm(question{
		Title: fmt.Sprintf("Reset the password of %s?", name), Button: "Reset the password", Cancel: "/-/users",
		Text: "They are signed out, and you get a one-time link at which they choose a new one. Their keys and links keep working.",
	}, func() error { return c.showPasswordLink(name) })
}

func (c *call) editUser() error {
	var fields accounts.UserFields
	if c.Form.Has("role") {
		fields.Role = new(auth.Role(c.Form.Get("role")))
	}
	if c.Form.Has("suspended") {
		fields.Suspended = new(c.Form.Get("suspended") == "true")
	}
	user, err := c.Users.Edit(c.ctx, c.caller, c.r.PathValue("name"), fields)
	return c.finish(err, "/-/users", "Changed "+user.Name+".")
}

func (c *call) deleteUser() error {
	name := c.r.PathValue("name")
	return c.confirm(question{
		Title: fmt.Sprintf("Delete %s?", name), Button: "Delete the user", Cancel: "/-/users",
		Text: "Their keys stop working. A user who owns links cannot be deleted, but can be suspended.",
	}, func() error {
		return c.finish(c.Users.Delete(c.ctx, c.caller, name), "/-/users", "Deleted "+name+".")
	})
}
