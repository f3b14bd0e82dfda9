package oidc

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/url"
	"strings"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// Flow holds the random values of one sign-in. The browser that starts it keeps them, and no server does, so the
// sign-in can end on any node, but in no other browser.
type Flow struct {
	State    string
	Nonce    string
	Verifier string // for PKCE
}

// NewFlow returns the values for a new sign-in.
func NewFlow() Flow {
	return Flow{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
}

// AuthURL returns the provider's page at which a flow begins.
func (c *Client) AuthURL(ctx context.Context, flow Flow) (string, error) {
	p, err := c.provider(ctx)
	if err != nil {
		return "", err
	}
	return p.oauth.AuthCodeURL(flow.State, gooidc.Nonce(flow.Nonce), oauth2.S256ChallengeOption(flow.Verifier)), nil
}

// Finish takes the query with which the provider has sent the browser back, and returns who has signed in.
func (c *Client) Finish(ctx context.Context, flow Flow, callback url.Values) (auth.Claims, error) {
	switch {
	case !sameSecret(callback.Get("state"), flow.State):
		return auth.Claims{}, errs.Forbidden("the identity provider's answer belongs to another sign-in; start again")
	case callback.Has("error"):
		detail := strings.TrimSpace(callback.Get("error") + " " + callback.Get("error_description"))
		return auth.Claims{}, errs.Forbidden("the identity provider did not sign you in, and says %.300q", detail)
	case callback.Get("code") == "":
		return auth.Claims{}, errs.Forbidden("the identity provider's answer has no code; start again")
	}
	p, err := c.provider(ctx)
	if err != nil {
		return auth.Claims{}, err
	}
	ctx = gooidc.ClientContext(ctx, c.http)
	token, err := p.oauth.Exchange(ctx, callback.Get("code"), oauth2.VerifierOption(flow.Verifier))
	if err != nil {
		return auth.Claims{}, exchangeError(err)
	}
	idToken, err := c.verify(ctx, p, token, flow.Nonce)
	if err != nil {
		return auth.Claims{}, err
	}
	return c.readClaims(ctx, p, token, idToken)
}

func sameSecret(got, want string) bool {
	return want != "" && subtle.ConstantTimeCompare([]byte(got), []byte(want)) == 1
}

// errorCode returns the code with which the token endpoint has refused a request, or "".
func errorCode(err error) string {
	if retrieveErr, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return retrieveErr.ErrorCode
	}
	return ""
}

func isClientError(code string) bool {
	return code == "invalid_client" || code == "unauthorized_client"
}

// exchangeError never passes on the text of the token endpoint's answer, which may repeat the client's secret.
func exchangeError(err error) error {
	const step = "redeem the code"
	retrieveErr, ok := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !ok:
		return unavailable(step, err)
	case retrieveErr.ErrorCode == "invalid_grant":
		return errs.Forbidden("this sign-in has been used already, or is too old; start again")
	case isClientError(retrieveErr.ErrorCode):
		return errs.Unavailable(
			"the identity provider rejects this server; an admin must check --oidc-client-id and --oidc-client-secret")
	default:
		status := retrieveErr.Response.StatusCode
		return unavailable(step, fmt.Errorf("status %d, error %.40q", status, retrieveErr.ErrorCode))
	}
}

// verify checks the signature, issuer, audience, expiry and nonce of the ID token that came with an access token.
func (c *Client) verify(ctx context.Context, p *provider, token *oauth2.Token, nonce string) (*gooidc.IDToken, error) {
	raw, _ := token.Extra("id_token").(string)
	if raw == "" {
		return nil, invalidToken("there is none")
	}
	idToken, err := p.Verifier(&gooidc.Config{ClientID: c.config.ClientID}).Verify(ctx, raw)
	if _, expired := errors.AsType[*gooidc.TokenExpiredError](err); expired {
		return nil, invalidToken("it has expired, or a clock is wrong")
	}
	if err != nil && strings.Contains(err.Error(), "fetching keys") { // The library keeps only the cause's text.
		return nil, unavailable("read the provider's keys", err)
	}
	if err != nil {
		return nil, invalidToken(strings.TrimPrefix(err.Error(), "oidc: "))
	}
	if !sameSecret(idToken.Nonce, nonce) {
		return nil, invalidToken("its nonce is that of another sign-in")
	}
	var party struct {
		ID string `json:"azp"`
	}
	if err := idToken.Claims(&party); err != nil || (party.ID != "" && party.ID != c.config.ClientID) {
		return nil, invalidToken("it was issued to another client")
	}
	return idToken, nil
}

func invalidToken(reason string) error {
	return errs.Forbidden("the identity provider's ID token is not valid: %.300s", reason)
}
