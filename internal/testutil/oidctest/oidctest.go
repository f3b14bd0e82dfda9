// Package oidctest runs an OpenID provider on loopback. The protocol is that of mockoidc, which shares no code with
// the client under test.
package oidctest

import (
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"
)

// signInForm stands for the provider's own sign-in. It makes the browser return from a form on another site.
const signInForm = `<!doctype html><link rel="icon" href="data:,"><form method="post"><button>Approve</button></form>`

// Claims are claims by their names. In a Person's Token, they replace those that the provider sets.
type Claims = map[string]any

// Person is somebody who signs in at the provider.
type Person struct {
	Subject  string
	Token    Claims // in the ID token
	UserInfo Claims // at the userinfo endpoint
}

// Employee returns a person with a verified address at work.example, and the given groups.
func Employee(name string, groups ...string) Person {
	return Person{Subject: "id-" + name, Token: Claims{
		"preferred_username": name,
		"email":              name + "@work.example",
		"email_verified":     true,
		"groups":             append([]string{}, groups...),
	}}
}

// With returns a copy whose ID token has one claim changed, or removed if the value is nil.
func (p Person) With(name string, value any) Person {
	p.Token = maps.Clone(p.Token)
	p.Token[name] = value
	return p
}

// ID implements mockoidc.User.
func (p Person) ID() string { return p.Subject }

// Userinfo implements mockoidc.User.
func (p Person) Userinfo([]string) ([]byte, error) {
	claims := Claims{"sub": p.Subject}
	maps.Copy(claims, p.UserInfo)
	return json.Marshal(claims)
}

// Claims implements mockoidc.User.
func (p Person) Claims(_ []string, base *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	encoded, err := json.Marshal(base)
	if err != nil {
		return nil, err
	}
	var claims jwt.MapClaims
	if err := json.Unmarshal(encoded, &claims); err != nil {
		return nil, err
	}
	maps.Copy(claims, p.Token)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	return claims, nil
}

// Provider is a running provider. QueueUser says who signs in next.
type Provider struct {
	*mockoidc.MockOIDC
	t testing.TB

	mu       sync.Mutex // also held for each request, because mockoidc is not safe for concurrent use
	down     map[string]bool
	rewrites map[string]func(Claims)
}

// Start runs a provider at 127.0.0.1 until the test ends.
func Start(t testing.TB) *Provider {
	t.Helper()
	mock, err := mockoidc.NewServer(nil)
	check(t, err)
	p := &Provider{MockOIDC: mock, t: t, down: map[string]bool{}, rewrites: map[string]func(Claims){}}
	check(t, mock.AddMiddleware(p.intercept))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, mock.Start(listener, nil))
	t.Cleanup(func() { _ = mock.Server.Close() })
	return p
}

// Flags returns the flags with which a server uses the provider.
func (p *Provider) Flags() []string {
	return []string{
		"--oidc-issuer=" + p.Issuer(), "--oidc-client-id=" + p.ClientID, "--oidc-client-secret=" + p.ClientSecret,
	}
}

// SetDown makes an endpoint, such as mockoidc.TokenEndpoint, answer 503 or work again.
func (p *Provider) SetDown(endpoint string, down bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down[endpoint] = down
}

// Rewrite lets edit change each JSON object with which an endpoint answers successfully. Nil ends that.
func (p *Provider) Rewrite(endpoint string, edit func(Claims)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rewrites[endpoint] = edit
}

// ForgetRedemptions lets every code be redeemed once more, as a faulty provider would.
func (p *Provider) ForgetRedemptions() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, session := range p.SessionStore.Store {
		session.Granted = false
	}
}

// Approve signs a person in at the address that a client has sent them to, and returns where they are sent back to.
func (p *Provider) Approve(authURL string, person Person) string {
	p.t.Helper()
	p.QueueUser(person)
	request, err := http.NewRequestWithContext(p.t.Context(), http.MethodPost, authURL, nil)
	check(p.t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	check(p.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusFound {
		body, _ := io.ReadAll(response.Body)
		p.t.Fatalf("the provider answers %s: %s", response.Status, body)
	}
	return response.Header.Get("Location")
}

func (p *Provider) intercept(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch edit := p.rewrites[r.URL.Path]; {
		case p.down[r.URL.Path]:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == mockoidc.AuthorizationEndpoint && r.Method == http.MethodGet:
			_, _ = io.WriteString(w, signInForm)
		case edit != nil:
			serveEdited(w, r, next, edit)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func serveEdited(w http.ResponseWriter, r *http.Request, next http.Handler, edit func(Claims)) {
	original := httptest.NewRecorder()
	next.ServeHTTP(original, r)
	var body Claims
	if json.Unmarshal(original.Body.Bytes(), &body) == nil && original.Code == http.StatusOK {
		edit(body)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(original.Code)
	_ = json.NewEncoder(w).Encode(body)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
