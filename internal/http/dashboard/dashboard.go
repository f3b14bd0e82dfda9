// Package dashboard is the pages under /-/. Like every door it translates, and
// holds no rules. Each page works without JavaScript, which only adds comfort.
package dashboard

import (
	"log/slog"
	"net/http"

	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
)

const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Config is what the dashboard needs.
type Config struct {
	*service.Services
	Log *slog.Logger
}

// Dashboard is the handler of "/" and of the paths under /-/.
type Dashboard struct {
	Config
	mux       *http.ServeMux
	origins   *http.CrossOriginProtection
	assets    assets
	templates templates
}

// New returns the dashboard with all its routes.
func New(config Config) *Dashboard {
	d := &Dashboard{Config: config, mux: http.NewServeMux(), origins: http.NewCrossOriginProtection(), assets: loadAssets()}
	d.templates = loadTemplates(d.functions())
	d.mux.Handle("GET /-/assets/{name}", d.assets)

	d.addPublic("GET /{$}", (*call).showPublic)
	d.addPublic("GET /-/shorten", (*call).showPublic)
	d.addPublic("POST /-/shorten", (*call).shortenForAnybody)
	d.addPublic("GET /-/sign-in", (*call).showSignIn)
	d.addPublic("POST /-/sign-in", (*call).signIn)
	d.addPublic("GET "+accounts.ResetPath+"{secret}", (*call).showSetPassword)
	d.addPublic("POST "+accounts.ResetPath+"{secret}", (*call).setPassword)
	d.add("POST /-/sign-out", authz.ManageAccount, (*call).signOut)

	d.add("GET /-/{$}", authz.ReadLinks, (*call).showLinks)
	d.add("POST /-/{$}", authz.CreateLinks, (*call).createLink)
	d.add("GET /-/links/{code}", authz.ReadLinks, (*call).showLink)
	d.add("GET /-/links/{code}/qr", authz.ReadLinks, (*call).sendQR)
	d.add("GET /-/links/{code}/edit", authz.EditLinks, (*call).showEdit)
	d.add("POST /-/links/{code}/edit", authz.EditLinks, (*call).editLink)
	d.add("POST /-/links/{code}/disable", authz.EditLinks, (*call).disableLink)
	d.add("POST /-/links/{code}/delete", authz.EditLinks, (*call).deleteLink)
	d.add("GET /-/overview", authz.ReadStats, (*call).showOverview)

	d.add("GET /-/keys", authz.ManageKeys, (*call).showKeys)
	d.add("POST /-/keys", authz.ManageKeys, (*call).createKey)
	d.add("POST /-/keys/{id}/revoke", authz.ManageKeys, (*call).revokeKey)
	d.add("GET /-/password", authz.ManageAccount, (*call).showPassword)
	d.add("POST /-/password", authz.ManageAccount, (*call).changePassword)
	d.add("GET "+transferPath, authz.ExportLinks, (*call).showTransfer)
	d.add("GET /-/export", authz.ExportLinks, (*call).exportLinks)

	d.add("POST "+transferPath, authz.ImportLinks, (*call).importLinks)
	d.add("GET /-/users", authz.ManageUsers, (*call).showUsers)
	d.add("POST /-/users", authz.ManageUsers, (*call).createUser)
	d.add("POST /-/users/{name}/edit", authz.ManageUsers, (*call).editUser)
	d.add("POST /-/users/{name}/reset", authz.ManageUsers, (*call).resetPassword)
	d.add("POST /-/users/{name}/delete", authz.ManageUsers, (*call).deleteUser)
	d.add("GET /-/domains", authz.ManageDomains, (*call).showDomains)
	d.add("POST /-/domains", authz.ManageDomains, (*call).createDomain)
	d.add("GET /-/domains/{name}", authz.ManageDomains, (*call).showDomain)
	d.add("POST /-/domains/{name}", authz.ManageDomains, (*call).editDomain)
	d.add("POST /-/domains/{name}/delete", authz.ManageDomains, (*call).deleteDomain)
	d.add("GET /-/blocked-hosts", authz.ManageBlocks, (*call).showBlocks)
	d.add("POST /-/blocked-hosts", authz.ManageBlocks, (*call).blockHost)
	d.add("POST /-/blocked-hosts/{host}/delete", authz.ManageBlocks, (*call).unblockHost)

	d.addPublic("/", func(*call) error { return errs.NotFound("there is no such page") })
	return d
}

func (d *Dashboard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", securityPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	httpx.Serve(w, r, d.mux.ServeHTTP)
}

// addPublic registers a route that needs no session.
func (d *Dashboard) addPublic(pattern string, handle func(*call) error) {
	d.handle(pattern, func(c *call) error {
		if err := c.checkOrigin(false); err != nil {
			return err
		}
		return handle(c)
	})
}

// add registers a route for signed-in users who may do an action.
func (d *Dashboard) add(pattern string, action authz.Action, handle func(*call) error) {
	d.handle(pattern, func(c *call) error {
		if c.caller.Anonymous() {
			return c.sendToSignIn()
		}
		if err := c.checkOrigin(true); err != nil {
			return err
		}
		if !c.Can(action) {
			return errs.Forbidden("this page is for admins")
		}
		return handle(c)
	})
}

// handle reads the session of each request before it calls serve, and turns an error into a page.
func (d *Dashboard) handle(pattern string, serve func(*call) error) {
	d.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := newCall(d, w, r)
		err := c.identify()
		if err == nil {
			err = serve(c)
		}
		if err != nil {
			c.showError(err)
		}
	})
}
