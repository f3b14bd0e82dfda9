package dashboard

import (
	"strings"

	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
)

func (d *Dashboard) askToResetPassword(r *request, user sqldb.UserDetails) error {
	if err := accounts.CheckReset(r.principal, user); err != nil {
		return err
	}
	return r.render("confirm", confirmPage{
		Icon:  "lock",
		Title: "Reset the password of " + user.Name + "?",
		Text: "You get a one-time link at which they choose a new one. Any password or earlier link of theirs " +
			"stops working, and they are signed out. Their keys and short links keep working.",
		Button:     "Reset the password",
		CancelPath: r.returnPath(usersPath),
	})
}

// resetPassword removes a user's password, and shows the one-time link at which they can set a new one.
func (d *Dashboard) resetPassword(r *request, user sqldb.UserDetails) error {
	result, err := d.Passwords.Reset(r.ctx, r.principal, accounts.ResetRequest{User: user.Name})
	if err != nil {
		return err
	}
	// Only the list of users shows the link, so no other page may take its place.
	path := r.returnPath(usersPath)
	if !strings.HasPrefix(path, usersPath+"?") {
		path = usersPath
	}
	return r.redirectWithSecret(path, newSecret{Name: user.Name, Value: result.URL})
}
