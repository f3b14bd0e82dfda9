package dashboard

import (
	"net/http"

	"atajo/internal/core/visitor"
	"atajo/internal/http/httpx"
	"atajo/internal/http/oidc"
	"atajo/internal/http/page"
	"atajo/internal/service"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the dashboard needs.
type Config struct {
	*service.Services

	// OIDC is the client of the OpenID provider, or nil if there is none.
	OIDC *oidc.Client
	// AuthHeader names the header in which the TrustedProxies give the user's name. It is empty if they do not.
	AuthHeader     string
	TrustedProxies visitor.Proxies
}

// Dashboard is the http.Handler of "/" and of the paths under /-/. It is safe for concurrent use.
type Dashboard struct {
	Config
	mux          *httpx.Router
	formPatterns map[string]bool // The patterns of the routes that can show their form again.
	crossOrigin  *http.CrossOriginProtection
	assets       assets
	templates    templates
	visitorPages *page.VisitorPages
}

// New returns the dashboard with all its routes.
func New(config Config) *Dashboard {
	d := &Dashboard{
		Config:       config,
		mux:          &httpx.Router{},
		formPatterns: map[string]bool{},
		crossOrigin:  http.NewCrossOriginProtection(),
		assets:       loadAssets(),
		visitorPages: page.NewVisitorPages(),
	}
	d.templates = loadTemplates(d.templateFuncs())
	d.addRoutes()
	return d
}

// Routes returns the patterns of all routes.
func (d *Dashboard) Routes() []string { return d.mux.Patterns() }

// ServeHTTP sets the security headers that every response has, and routes the request.
func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	httpx.Serve(w, r, d.mux.ServeHTTP)
}
