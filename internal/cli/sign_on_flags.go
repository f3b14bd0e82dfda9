package cli

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"

	"atajo/internal/app"
	"atajo/internal/core/auth"
	"atajo/internal/core/visitor"
	"atajo/internal/service/accounts"
)

type signOnFlags struct {
	Issuer       string         `name:"oidc-issuer" placeholder:"URL" help:"Sign in through this OpenID provider."`
	ClientID     string         `name:"oidc-client-id" placeholder:"ID" help:"Atajo's client ID at the provider."`
	ClientSecret string         `name:"oidc-client-secret" secret:"" placeholder:"SECRET" help:"That client's secret."`
	Allow        auth.AllowList `name:"oidc-allow" placeholder:"WHO,..." helpkey:"serve --oidc-allow"`
	AdminGroup   string         `name:"oidc-admin-group" placeholder:"GROUP" helpkey:"serve --oidc-admin-group"`

	Header     string `name:"auth-header" placeholder:"NAME" helpkey:"serve --auth-header"`
	NoPassword bool   `name:"no-password-sign-in" help:"Let people sign in only through the provider or the proxy."`
}

// check rejects flags that are incomplete, or that contradict each other.
func (f signOnFlags) check(proxies visitor.Proxies) error {
	switch {
	case f.NoPassword && f.Issuer == "" && f.Header == "":
		return errors.New("--no-password-sign-in: needs --oidc-issuer or --auth-header, or nobody could sign in")
	case f.Header != "" && !httpguts.ValidHeaderFieldName(f.Header):
		return fmt.Errorf("--auth-header: %q is not the name of a header, such as Remote-User", f.Header)
	case f.Header != "" && len(proxies) == 0:
		return errors.New("--auth-header: needs --trusted-proxies, since any visitor could send that header")
	case f.Issuer == "":
		return f.checkWithoutIssuer()
	case f.ClientID == "":
		return errors.New("--oidc-issuer: needs --oidc-client-id")
	case f.ClientSecret == "":
		return errors.New("--oidc-issuer: needs --oidc-client-secret")
	case strings.Contains(f.Issuer, "/.well-known/"):
		return errors.New("--oidc-issuer: is the provider's discovery document; leave out /.well-known/ and the rest")
	}
	if err := accounts.ValidateIssuer(f.Issuer); err != nil {
		return fmt.Errorf("--oidc-%w", err)
	}
	return nil
}

func (f signOnFlags) checkWithoutIssuer() error {
	var given string
	switch {
	case f.ClientID != "":
		given = "--oidc-client-id"
	case f.ClientSecret != "":
		given = "--oidc-client-secret"
	case !f.Allow.IsEmpty():
		given = "--oidc-allow"
	case f.AdminGroup != "":
		given = "--oidc-admin-group"
	default:
		return nil
	}
	return fmt.Errorf("%s: needs --oidc-issuer", given)
}

func (f signOnFlags) config() app.SignOn {
	return app.SignOn{
		Issuer:       f.Issuer,
		ClientID:     f.ClientID,
		ClientSecret: f.ClientSecret,
		Rules:        accounts.SignOnRules{Allow: f.Allow, AdminGroup: strings.TrimPrefix(f.AdminGroup, "group:")},
		Header:       f.Header,
		NoPassword:   f.NoPassword,
	}
}
