// Package oidc is the client's side of OpenID Connect: discovery, and the authorization code flow with PKCE. It ends at
// verified claims. Package accounts decides what those are good for, and the dashboard has the pages and the cookies.
package oidc

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"atajo/internal/core/errs"
)

const (
	// requestTimeout is how long one request to the provider may take.
	requestTimeout = 5 * time.Second
	// maxResponseBytes limits each of the provider's responses.
	maxResponseBytes = 1 << 20
	// discoveryLifetime is how long the provider's endpoints and keys are used before they are read again.
	discoveryLifetime = time.Hour

	groupsScope = "groups"
)

// Config describes Atajo as a client of one provider.
type Config struct {
	Issuer       string
	ClientID     string
	ClientSecret string
	RedirectURL  string
	// NeedsGroups makes the client ask for a person's groups.
	NeedsGroups bool
}

// Client talks to one provider. It makes no request until a sign-in needs one. It is safe for concurrent use.
type Client struct {
	config      Config
	http        *http.Client
	discovered  atomic.Pointer[provider]
	discoveries singleflight.Group
}

// provider is the result of discovery.
type provider struct {
	*gooidc.Provider
	oauth     *oauth2.Config
	expiresAt time.Time
}

// New returns a Client.
func New(config Config) *Client {
	return &Client{config: config, http: &http.Client{Timeout: requestTimeout, Transport: limitedTransport{}}}
}

// limitedTransport is http.DefaultTransport with a limit on the size of a response.
type limitedTransport struct{}

func (limitedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	return response, nil
}

// provider returns the result of a recent discovery. Concurrent callers share one attempt, and a failure is not kept.
func (c *Client) provider(ctx context.Context) (*provider, error) {
	if known := c.discovered.Load(); known != nil && time.Now().Before(known.expiresAt) {
		return known, nil
	}
	result, err, _ := c.discoveries.Do("", func() (any, error) { return c.discover(context.WithoutCancel(ctx)) })
	if err != nil {
		return nil, unavailable("discover the provider", err)
	}
	c.discovered.Store(result.(*provider))
	return result.(*provider), nil
}

func (c *Client) discover(ctx context.Context) (*provider, error) {
	found, err := gooidc.NewProvider(gooidc.ClientContext(ctx, c.http), c.config.Issuer)
	if mismatch, ok := errors.AsType[*gooidc.IssuerMismatchError](err); ok {
		return nil, fmt.Errorf("it calls itself %q, and --oidc-issuer must be exactly that", mismatch.Discovered)
	}
	if err != nil {
		return nil, err
	}
	var metadata struct {
		Scopes []string `json:"scopes_supported"`
	}
	if err := found.Claims(&metadata); err != nil {
		return nil, err
	}
	endpoint := found.Endpoint()
	if endpoint.AuthURL == "" || endpoint.TokenURL == "" {
		return nil, errors.New("the provider names no authorization endpoint, or no token endpoint")
	}
	return &provider{
		Provider: found,
		oauth: &oauth2.Config{
			ClientID:     c.config.ClientID,
			ClientSecret: c.config.ClientSecret,
			RedirectURL:  c.config.RedirectURL,
			Endpoint:     endpoint,
			Scopes:       c.chooseScopes(metadata.Scopes),
		},
		expiresAt: time.Now().Add(discoveryLifetime),
	}, nil
}

// chooseScopes leaves out what the provider does not list as supported, because many reject an unknown scope. A
// provider that has no such list is asked for the standard scopes.
func (c *Client) chooseScopes(supported []string) []string {
	scopes := []string{gooidc.ScopeOpenID}
	for _, scope := range []string{gooidc.ScopeProfile, gooidc.ScopeEmail} {
		if len(supported) == 0 || slices.Contains(supported, scope) {
			scopes = append(scopes, scope)
		}
	}
	if c.config.NeedsGroups && slices.Contains(supported, groupsScope) {
		scopes = append(scopes, groupsScope)
	}
	return scopes
}

// unavailable returns an error whose cause goes to the log, and not to the user.
func unavailable(step string, cause error) error {
	shown := errs.Unavailable("the identity provider does not answer as it should; try again in a moment")
	return fmt.Errorf("%w: %s: %.500s", shown, step, cause.Error())
}

// Diagnosis is what Diagnose has found out about a provider that answers.
type Diagnosis struct {
	// Scopes are those that a sign-in asks for.
	Scopes []string
	// LacksGroupsScope is true if groups are needed, but the provider has no scope for them.
	LacksGroupsScope bool
	// RejectsClient is true if the provider says that the client's ID or secret is wrong.
	RejectsClient bool
}

// Diagnose discovers the provider, and tries the client's credentials with a code that was never issued. The error is
// for the operator.
func (c *Client) Diagnose(ctx context.Context) (Diagnosis, error) {
	p, err := c.discover(ctx)
	if err != nil {
		return Diagnosis{}, err
	}
	// Left to itself, the library would try both styles too, but report only the second answer.
	rejects := func(style oauth2.AuthStyle) bool {
		config := oauth2.Config{
			ClientID:     c.config.ClientID,
			ClientSecret: c.config.ClientSecret,
			RedirectURL:  c.config.RedirectURL,
			Endpoint:     oauth2.Endpoint{TokenURL: p.oauth.Endpoint.TokenURL, AuthStyle: style},
		}
		_, err := config.Exchange(gooidc.ClientContext(ctx, c.http), "atajo-doctor")
		code := errorCode(err)
		return isClientError(code) || (style == oauth2.AuthStyleInHeader && code == "invalid_request")
	}
	return Diagnosis{
		Scopes:           p.oauth.Scopes,
		LacksGroupsScope: c.config.NeedsGroups && !slices.Contains(p.oauth.Scopes, groupsScope),
		RejectsClient:    rejects(oauth2.AuthStyleInHeader) && rejects(oauth2.AuthStyleInParams),
	}, nil
}
