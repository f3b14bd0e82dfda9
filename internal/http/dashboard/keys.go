package dashboard

import (
	"strconv"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
)

// keysPage is the data of keys.html, which lists the user's own API keys.
type keysPage struct {
	listPage[auth.Key]
	NewKey *newSecret // The key that was just created, or nil.
}

func (d *Dashboard) showKeys(r *request) error {
	keys, err := d.Keys.List(r.ctx, r.principal, r.principal.User.Name, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("keys", keysPage{listPage: newListPage(r, keys), NewKey: r.takeSecret()})
}

func (d *Dashboard) createKey(r *request) error {
	request := accounts.KeyRequest{Name: r.form.trimmed("name"), Scope: auth.Scope(r.form.Get("scope"))}
	key, secret, err := d.Keys.Create(r.ctx, r.principal, request)
	if err != nil {
		return r.rejectForm(err, d.showKeys)
	}
	return r.redirectWithSecret(keysPath, newSecret{Name: key.Name, Value: secret})
}

func (d *Dashboard) askToRevokeKey(r *request) error {
	return r.render("confirm", confirmPage{
		Title:      "Revoke this key?",
		Text:       "Whatever uses it stops working at once.",
		Button:     "Revoke the key",
		CancelPath: keysPath,
	})
}

func (d *Dashboard) revokeKey(r *request) error {
	id, _ := strconv.ParseInt(r.http.PathValue("id"), 10, 64) // A malformed ID gives 0, which no key has.
	if err := d.Keys.Revoke(r.ctx, r.principal, id); err != nil {
		return err
	}
	return r.redirect(keysPath, "The key is revoked.")
}
