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
	NewSecret string // The secret of the key that was just created, or "".
}

func (d *Dashboard) showKeys(r *request) error { return d.renderKeys(r, "") }

func (d *Dashboard) renderKeys(r *request, newSecret string) error {
	keys, err := d.Keys.List(r.ctx, r.principal, r.principal.User.Name, r.pageRequest(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return r.render("keys", keysPage{listPage: newListPage(r, keys), NewSecret: newSecret})
}

// createKey answers with the page itself, because a redirect could not carry the key's secret safely.
func (d *Dashboard) createKey(r *request) error {
	key := accounts.KeyRequest{Name: r.form.trimmed("name"), Scope: auth.Scope(r.form.Get("scope"))}
	_, secret, err := d.Keys.Create(r.ctx, r.principal, key)
	if err != nil {
		return r.rejectForm(err, d.showKeys)
	}
	clear(r.form.Values)
	return d.renderKeys(r, secret)
}

func (d *Dashboard) revokeKey(r *request) error {
	if !r.isConfirmed() {
		return r.render("confirm", confirmPage{
			Title:      "Revoke this key?",
			Text:       "Whatever uses it stops working at once.",
			Button:     "Revoke the key",
			CancelPath: keysPath,
		})
	}
	id, _ := strconv.ParseInt(r.http.PathValue("id"), 10, 64) // A malformed ID gives 0, which no key has.
	if err := d.Keys.Revoke(r.ctx, r.principal, id); err != nil {
		return err
	}
	return r.redirect(keysPath, "The key is revoked.")
}
