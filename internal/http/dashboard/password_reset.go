package dashboard

import (
	"strings"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/core/auth"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
)

// resetPasswordPage is the data of reset_password.html, which asks an admin to confirm a reset.
type resetPasswordPage struct {
	Name       string
	Keys       accounts.UserKeys
	CancelPath string
}

func (d *Dashboard) askToResetPassword(r *request, user sqldb.UserDetails) error {
	if err := accounts.CheckReset(r.principal, user); err != nil {
		return err
	}
	keys, err := d.Keys.OfUser(r.ctx, r.principal, user.Account)
	if err != nil {
		return err
	}
	page := resetPasswordPage{Name: user.Name, Keys: keys, CancelPath: r.returnPath(usersPath)}
	return r.render("reset_password", page)
}

// resetPassword removes a user's password, and shows the one-time link at which they can set a new one. It revokes
// their keys unless the form says to keep them.
func (d *Dashboard) resetPassword(r *request, user sqldb.UserDetails) error {
	request := accounts.ResetRequest{User: user.Name, RevokeKeys: !r.form.isChecked("keepKeys")}
	result, err := d.Passwords.Reset(r.ctx, r.principal, request)
	if err != nil {
		return err
	}
	if n := len(result.Revoked); n > 0 {
		r.setFlash("Revoked " + english.Plural(n, "key", "") + " of " + user.Name + ".")
	}
	return showResetURL(r, user.Name, result.URL)
}

// invite shows the link with which a new user sets their first password.
func (d *Dashboard) invite(r *request, user auth.Account) error {
	url, err := d.Passwords.InviteURL(r.ctx, r.principal, user)
	if err != nil {
		return err
	}
	return showResetURL(r, user.Name, url)
}

func showResetURL(r *request, userName, url string) error {
	// Only the list of users shows the link, so no other page may take its place.
	path := r.returnPath(usersPath)
	if !strings.HasPrefix(path, usersPath+"?") {
		path = usersPath
	}
	return r.redirectWithSecret(path, newSecret{Name: userName, Value: url})
}
