package dashboard

import (
	"fmt"
	"strconv"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
)

// keysPage is the data of keys.html, which lists the user's own API keys.
type keysPage struct {
	listPage[auth.Key]
	NewKey *newSecret // The key that was just created, or nil.
}

func (d *Dashboard) showKeys(r *request) error {
	keys, err := d.Keys.List(r.ctx, r.principal, accounts.KeyFilter{User: r.principal.Account.Name}, r.pageRequest(paging.DefaultLimit))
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
	key, err := d.findKey(r)
	if err != nil {
		return r.refuse(err, refusal{Title: "No such key", Back: r.backTo(keysPath, "keys")})
	}
	return r.render("confirm", confirmPage{
		Title: "Revoke " + describeKey(key) + "?",
		Text: fmt.Sprintf("It has the %s scope, and was made on %s. Whatever uses it stops working at once.",
			key.Scope, view{request: r}.Time(key.CreatedAt)),
		Button:     "Revoke the key",
		CancelPath: r.returnPath(keysPath),
	})
}

func (d *Dashboard) revokeKey(r *request) error {
	key, err := d.findKey(r)
	if err != nil {
		return err
	}
	if err := d.Keys.Revoke(r.ctx, r.principal, key.ID); err != nil {
		return err
	}
	return r.redirect(r.returnPath(keysPath), "Revoked "+describeKey(key)+".")
}

// findKey returns the key that the request's path names.
func (d *Dashboard) findKey(r *request) (auth.Key, error) {
	id, _ := strconv.ParseInt(r.http.PathValue("id"), 10, 64) // A malformed ID gives 0, which no key has.
	key, err := d.Keys.Get(r.ctx, r.principal, id)
	if errs.KindOf(err) == errs.KindNotFound {
		return auth.Key{}, errs.NotFound("there is no such key; it may have been revoked already")
	}
	return key, err
}

func describeKey(key auth.Key) string {
	if key.Name == "" {
		return "the unnamed key"
	}
	return "the key “" + key.Name + "”"
}
