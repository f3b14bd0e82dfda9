package dashboard

import (
	"net/url"
	"time"

	"atajo/internal/service/accounts"
)

func (c *call) sendToSignIn() error {
	query := url.Values{}
	if !c.posted() && c.Here() != "/-/" {
		query.Set("back", c.Here())
	}
	return c.goTo(withQuery("/-/sign-in", query), "")
}

func (c *call) showSignIn() error {
	if !c.posted() && !c.caller.Anonymous() {
		return c.goTo(c.back("/-/"), "")
	}
	awaits, err := c.Passwords.AdminNeedsPassword(c.ctx)
	if err != nil {
		return err
	}
	return c.show("sign_in", data{"AwaitsPassword": awaits})
}

func (c *call) signIn() error {
	if err := c.checkCookieWillStay(); err != nil {
		return err
	}
	secret, err := c.Sessions.SignIn(c.ctx, c.Form.Get("name"), c.Form.Get("password"), c.caller.Origin)
	if err != nil {
		return c.refuse(err, c.showSignIn)
	}
	return c.enter(secret, c.back("/-/"), "")
}

func (c *call) enter(secret, path, notice string) error {
	c.setCookie(signInCookie, secret, accounts.SessionLifetime)
	return c.goTo(path, notice)
}

func (c *call) signOut() error {
	if err := c.Sessions.SignOut(c.ctx, c.cookie(signInCookie)); err != nil {
		return err
	}
	c.setCookie(signInCookie, "", -time.Second)
	return c.goTo("/-/sign-in", "You are signed out.")
}

func (c *call) showSetPassword() error {
	user, err := c.Passwords.ResetTokenUser(c.ctx, c.r.PathValue("secret"))
	if err != nil {
		return err
	}
	return c.show("set_password", data{"Name": user.Name})
}

func (c *call) setPassword() error {
	if err := c.checkCookieWillStay(); err != nil {
		return err
	}
	secret, err := c.Passwords.CompleteReset(c.ctx, c.r.PathValue("secret"), c.Form.Get("password"))
	if err != nil {
		return c.refuse(err, c.showSetPassword)
	}
	return c.enter(secret, "/-/", "Your password is set. Welcome to Atajo.")
}

func (c *call) showPassword() error { return c.show("password", nil) }

func (c *call) changePassword() error {
	secret, err := c.Passwords.Change(c.ctx, c.caller, c.Form.Get("current"), c.Form.Get("password"))
	if err != nil {
		return c.refuse(err, c.showPassword)
	}
	return c.enter(secret, "/-/password", "Your password is changed, and you are signed out everywhere else.")
}
