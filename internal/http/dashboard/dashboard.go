// Package dashboard is the pages under /-/. Like every door it translates, and
// holds no rules. Each page works without JavaScript, which only adds comfort.
package dashboard

import (
	"log/slog"
	"net/http"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/manage"
	"atajo/internal/service/stats"
)

const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the dashboard needs.
type Config struct {
	Manager *manage.Manager
	Stats   *stats.Reader
	Log     *slog.Logger
}

// Dashboard is the handler of "/" and of the paths under /-/.
type Dashboard struct {
	Config
	mux       *http.ServeMux
	origins   *http.CrossOriginProtection
	assets    assets
	templates templates
}

// access is who may open a route.
type access int

const (
	anybody access = iota
	members
	admins
)

// New returns the dashboard with all its routes.
func New(config Config) *Dashboard {
	d := &Dashboard{Config: config, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(), assets: loadAssets()}
	d.templates = loadTemplates(d.functions())
	d.mux.Handle("GET /-/assets/{name}", d.assets)

	d.add("GET /{$}", anybody, (*call).showPublic)
	d.add("GET /-/shorten", anybody, (*call).showPublic)
	d.add("POST /-/shorten", anybody, (*call).shortenForAnybody)
	d.add("GET /-/sign-in", anybody, (*call).showSignIn)
	d.add("POST /-/sign-in", anybody, (*call).signIn)
	d.add("GET "+manage.PasswordPath+"{secret}", anybody, (*call).showSetPassword)
	d.add("POST "+manage.PasswordPath+"{secret}", anybody, (*call).setPassword)
	d.add("POST /-/sign-out", members, (*call).signOut)

	d.add("GET /-/{$}", members, (*call).showLinks)
	d.add("POST /-/{$}", members, (*call).createLink)
	d.add("GET /-/links/{code}", members, (*call).showLink)
	d.add("GET /-/links/{code}/qr", members, (*call).sendQR)
	d.add("GET /-/links/{code}/edit", members, (*call).showEdit)
	d.add("POST /-/links/{code}/edit", members, (*call).editLink)
	d.add("POST /-/links/{code}/disable", members, (*call).disableLink)
	d.add("POST /-/links/{code}/delete", members, (*call).deleteLink)
	d.add("GET /-/overview", members, (*call).showOverview)

	d.add("GET /-/keys", members, (*call).showKeys)
	d.add("POST /-/keys", members, (*call).createKey)
	d.add("POST /-/keys/{id}/revoke", members, (*call).revokeKey)
	d.add("GET /-/password", members, (*call).showPassword)
	d.add("POST /-/password", members, (*call).changePassword)
	d.add("GET "+transferPath, members, (*call).showTransfer)
	d.add("GET /-/export", members, (*call).exportLinks)

	d.add("POST "+transferPath, admins, (*call).importLinks)
	d.add("GET /-/users", admins, (*call).showUsers)
	d.add("POST /-/users", admins, (*call).createUser)
	d.add("POST /-/users/{name}/edit", admins, (*call).editUser)
	d.add("POST /-/users/{name}/reset", admins, (*call).resetPassword)
	d.add("POST /-/users/{name}/delete", admins, (*call).deleteUser)
	d.add("GET /-/domains", admins, (*call).showDomains)
	d.add("POST /-/domains", admins, (*call).createDomain)
	d.add("GET /-/domains/{name}", admins, (*call).showDomain)
	d.add("POST /-/domains/{name}", admins, (*call).editDomain)
	d.add("POST /-/domains/{name}/delete", admins, (*call).deleteDomain)
	d.add("GET /-/blocked-hosts", admins, (*call).showBlocks)
	d.add("POST /-/blocked-hosts", admins, (*call).blockHost)
	d.add("POST /-/blocked-hosts/{host}/delete", admins, (*call).unblockHost)

	d.add("/", anybody, func(*call) error { return errs.NotFound("there is no such page") })
	return d
}

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", securityPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	httpx.Serve(w, r, d.mux.ServeHTTP)
}

// add registers a route. An error from its handler becomes a page.
func (d *Dashboard) add(pattern string, who access, handle func(*call) error) {
	d.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := newCall(d, w, r)
		if err := c.serve(who, handle); err != nil {
			c.showError(err)
		}
	})
}

func (c *call) serve(who access, handle func(*call) error) error {
	if err := c.identify(); err != nil {
		return err
	}
	if who != anybody && c.caller.Anonymous() {
		return c.sendToSignIn()
	}
	if err := c.checkOrigin(who != anybody); err != nil {
		return err
	}
	if who == admins && !c.Admin() {
		return errs.Forbidden("this page is for admins")
	}
	return handle(c)
}
