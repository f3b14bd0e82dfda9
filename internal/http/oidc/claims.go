package oidc

import (
	"cmp"
	"context"
	"strings"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// claimSet holds the claims of an ID token or of the userinfo endpoint. Providers disagree on their types, so its
// methods accept each type that is in use, and take any other for an empty value.
type claimSet map[string]any

func (s claimSet) has(name string) bool { return s[name] != nil }

func (s claimSet) text(name string) string {
	text, _ := s[name].(string)
	return text
}

func (s claimSet) isTrue(name string) bool {
	return s[name] == true || strings.EqualFold(s.text(name), "true")
}

// list reads a claim that is a list of strings, or one string.
func (s claimSet) list(name string) []string {
	values, isList := s[name].([]any)
	if !isList {
		values = []any{s[name]}
	}
	var texts []string
	for _, value := range values {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// readClaims returns the claims of an ID token. It takes those that the token lacks from the userinfo endpoint.
func (c *Client) readClaims(
	ctx context.Context, p *provider, token *oauth2.Token, idToken *gooidc.IDToken,
) (auth.Claims, error) {
	var fromToken, fromUserinfo claimSet
	if err := idToken.Claims(&fromToken); err != nil {
		return auth.Claims{}, invalidToken(err.Error())
	}
	lacksEmail := !fromToken.has("email") || !fromToken.has("email_verified")
	lacksGroups := c.config.NeedsGroups && !fromToken.has("groups")
	if p.UserInfoEndpoint() != "" && (lacksEmail || lacksGroups || !fromToken.has("preferred_username")) {
		var err error
		fromUserinfo, err = readUserinfo(ctx, p, token, idToken.Subject)
		// A name can be done without. Going on without the groups would take an admin's role away.
		if err != nil && (lacksEmail || lacksGroups) {
			return auth.Claims{}, err
		}
	}

	// An address and its verification come from one source, or one address could vouch for another.
	email := fromToken
	isMarkedUnverified := fromToken.has("email_verified") && !fromToken.isTrue("email_verified")
	if lacksEmail && fromUserinfo.has("email") {
		email = fromUserinfo
	}
	groups := fromToken
	if lacksGroups {
		groups = fromUserinfo
	}
	return auth.Claims{
		Identity:      auth.ExternalIdentity{Issuer: c.config.Issuer, Subject: idToken.Subject},
		Nonce:         idToken.Nonce,
		Username:      cmp.Or(fromToken.text("preferred_username"), fromUserinfo.text("preferred_username")),
		Email:         email.text("email"),
		EmailVerified: email.isTrue("email_verified") && !isMarkedUnverified,
		Groups:        groups.list("groups"),
	}, nil
}

func readUserinfo(ctx context.Context, p *provider, token *oauth2.Token, subject string) (claimSet, error) {
	const step = "read the userinfo endpoint"
	info, err := p.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return nil, unavailable(step, err)
	}
	if info.Subject != subject {
		return nil, errs.Forbidden("the identity provider's userinfo is about another person than its ID token")
	}
	var claims claimSet
	if err := info.Claims(&claims); err != nil {
		return nil, unavailable(step, err)
	}
	return claims, nil
}
