package dashboard

import (
	"strconv"

	"atajo/internal/core/auth"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
)

func (c *call) showKeys() error { return c.showKeysWith("") }

// showKeysWith shows a new key's secret, which no redirect could carry safely.
func (c *call) showKeysWith(secret string) error {
	keys, err := c.Keys.List(c.ctx, c.caller, c.caller.User.Name, c.paging(paging.DefaultLimit))
	if err != nil {
		return err
	}
	return c.show("keys", data{"Keys": keys.Items, "Pager": c.pager(keys.Next), "Secret": secret})
}

func (c *call) createKey() error {
	_, secret, err := c.Keys.Create(c.ctx, c.caller, accounts.KeyRequest{Name: c.Form.text("name"), Scope: auth.Scope(c.Form.Get("scope"))})
	if err != nil {
		return c.refuse(err, c.showKeys)
	}
	clear(c.Form.Values)
	return c.showKeysWith(secret)
}

func (c *call) revokeKey() error {
	id, _ := strconv.ParseInt(c.r.PathValue("id"), 10, 64) // no key has the ID 0
	return c.confirm(question{
		Title: "Revoke this key?", Text: "Whatever uses it stops working at once.", Button: "Revoke the key", Cancel: "/-/keys",
	}, func() error {
		return c.finish(c.Keys.Revoke(c.ctx, c.caller, id), "/-/keys", "The key is revoked.")
	})
}
