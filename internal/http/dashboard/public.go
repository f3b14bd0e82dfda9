package dashboard

import (
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
)

// anonymous returns the caller of the public form, who is nobody even if signed in.
func (c *call) anonymous() auth.Principal { return auth.Principal{Origin: c.caller.Origin} }

func (c *call) showPublic() error {
	if c.Links.AuthorizeCreate(c.anonymous()) != nil {
		return c.goTo("/-/", "")
	}
	return c.show("public", nil)
}

func (c *call) shortenForAnybody() error {
	if c.Links.AuthorizeCreate(c.anonymous()) != nil {
		return errs.Forbidden("only its users can make links here")
	}
	l, err := c.Links.Create(c.ctx, c.anonymous(), links.CreateRequest{Fields: links.Fields{URL: new(link.WithScheme(c.Form.text("url")))}})
	if err != nil {
		return c.refuse(err, c.showPublic)
	}
	c.Form.Del("url")
	return c.show("public", data{"Created": l})
}
