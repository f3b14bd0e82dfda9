package app

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/http/dashboard"
	"atajo/internal/http/oidc"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
)

// SignOn says how people sign in to the dashboard. The zero value means by password alone.
type SignOn struct {
	// Issuer is the URL of an OpenID provider, or empty for none.
	Issuer       string
	ClientID     string
	ClientSecret string
	Rules        accounts.SignOnRules

	// Header is the header in which a trusted proxy gives the user's name, or empty for none.
	Header     string
	NoPassword bool
}

func (s SignOn) methods() auth.SignInMethods {
	return auth.SignInMethods{NoPassword: s.NoPassword, OIDCIssuer: s.Issuer, Proxy: s.Header != ""}
}

// newOIDCClient returns the provider's client, or nil if there is no provider.
func (s SignOn) newOIDCClient(baseURL link.BaseURL) *oidc.Client {
	if s.Issuer == "" {
		return nil
	}
	return oidc.New(oidc.Config{
		Issuer:       s.Issuer,
		ClientID:     s.ClientID,
		ClientSecret: s.ClientSecret,
		RedirectURL:  baseURL.String() + dashboard.OIDCCallbackPath,
		NeedsGroups:  s.Rules.UseGroups(),
	})
}

// firstAdminHint tells the operator how to become an admin by single sign-on. It returns "" if the server has none, or
// an admin can sign in already. A failure is only logged, because the server works without the hint.
func (p *process) firstAdminHint(ctx context.Context, config ServerConfig, services *service.Services) string {
	s := config.SignOn
	if !s.methods().OffersExternal() {
		return ""
	}
	needed, err := services.Sessions.AdminCannotSignIn(ctx)
	if err != nil {
		p.log.Warn("could not tell whether an admin can sign in", "error", err)
	}
	start := fmt.Sprintf("To become an admin by single sign-on, sign in at %s/-/", config.BaseURL)
	switch {
	case !needed:
		return ""
	case s.Rules.AdminGroup != "" && !s.Rules.Allow.IsEmpty():
		return fmt.Sprintf("%s as a member of the group %q.", start, s.Rules.AdminGroup)
	case s.Header != "" || !s.Rules.Allow.IsEmpty():
		return start + ` and then run "atajo users edit NAME --role admin".`
	default:
		return start + ` to learn your subject, and then run "atajo users link admin SUBJECT".`
	}
}

func (d *doctor) checkOIDC(ctx context.Context, f *findings) {
	s := d.config.SignOn
	baseURL := d.config.BaseURL
	if baseURL == (link.BaseURL{}) && (d.database == nil || baseURL.UnmarshalText([]byte(d.database.BaseURL)) != nil) {
		baseURL = link.BaseURL{Scheme: "http", Domain: "localhost"}
		f.note("The redirect URI comes from --base-url, which is not set")
	}
	found, err := s.newOIDCClient(baseURL).Diagnose(ctx)
	if err != nil {
		f.fault("Nobody can sign in through %s: %.300s; check --oidc-issuer and the provider", s.Issuer, err.Error())
		return
	}
	f.describe("%s answers, is asked for the scopes %q, and must allow the redirect URI %s%s",
		s.Issuer, strings.Join(found.Scopes, " "), baseURL, dashboard.OIDCCallbackPath)
	if found.RejectsClient {
		f.fault("It rejects the client; check --oidc-client-id and --oidc-client-secret")
	}
	if found.LacksGroupsScope {
		f.note("It has no scope for groups, so it must be set up to send the claim \"groups\" by itself")
	}
	if s.Rules.Allow.IsEmpty() {
		f.note("Only users who are linked already can sign in; set --oidc-allow to admit others")
	}
	if issuer, err := url.Parse(s.Issuer); err == nil && issuer.Scheme == "http" && !isLoopbackHost(issuer.Hostname()) {
		f.note("Without HTTPS, whoever can change its traffic can sign in as anybody")
	}
}
