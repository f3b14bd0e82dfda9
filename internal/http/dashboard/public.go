package dashboard

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/manage"
)

// anonymous returns the caller of the public form, who is nobody even if signed in.
func (c *call) anonymous() auth.Principal { return auth.Principal{Origin: c.caller.Origin} }

func (c *call) showPublic() error {
	if c.Manager.MayCreate(c.anonymous()) != nil {
		return c.goTo("/-/", "")
	}
	return c.show("public", nil)
}

func (c *call) shortenForAnybody() error {
	if c.Manager.MayCreate(c.anonymous()) != nil {
		return errs.Forbidden("only its users can make links here")
	}
	l, err := c.Manager.CreateLink(c.ctx, c.anonymous(), manage.NewLink{Fields: manage.Fields{URL: new(link.WithScheme(c.Form.text("url")))}})
	if err != nil {
		return c.refuse(err, c.showPublic)
	}
	c.Form.Del("url")
	return c.show("public", data{"Created": l})
}
