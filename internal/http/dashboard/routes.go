package dashboard

import (
	"atajo/internal/core/errs"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
)

// These are the paths that handlers redirect to or compare with. Templates spell out their own.
const (
	homePath     = "/-/" // The list of links. It is also the prefix of every other page.
	signInPath   = "/-/sign-in"
	passwordPath = "/-/password"
	keysPath     = "/-/keys"
	usersPath    = "/-/users"
	domainsPath  = "/-/domains"
	blocksPath   = "/-/blocked-hosts"
	transferPath = "/-/transfer"
)

func (d *Dashboard) addRoutes() {
	d.mux.Handle("GET /-/assets/{name}", d.assets)

	d.publicRoute("GET /{$}", d.showPublicForm)
	d.publicRoute("GET /-/shorten", d.showPublicForm)
	d.publicRoute("POST /-/shorten", d.createAnonymousLink)
	d.publicRoute("GET /-/sign-in", d.showSignIn)
	d.publicRoute("POST /-/sign-in", d.signIn)
	d.publicRoute("GET "+accounts.ResetPath+"{secret}", d.showSetPassword)
	d.publicRoute("POST "+accounts.ResetPath+"{secret}", d.setPassword)

	d.route("GET /-/{$}", authz.ReadLinks, d.showLinks)
	d.route("POST /-/{$}", authz.CreateLinks, d.createLink)
	d.route("GET /-/links/{code}", authz.ReadLinks, d.showLink)
	d.route("GET /-/links/{code}/qr", authz.ReadLinks, d.sendQRCode)
	d.route("GET /-/links/{code}/edit", authz.EditLinks, d.showEditLink)
	d.route("POST /-/links/{code}/edit", authz.EditLinks, d.editLink)
	d.route("POST /-/links/{code}/disable", authz.EditLinks, d.setLinkDisabled)
	d.route("POST /-/links/{code}/delete", authz.EditLinks, d.deleteLink)
	d.route("GET /-/overview", authz.ReadStats, d.showOverview)

	d.route("POST /-/sign-out", authz.ManageAccount, d.signOut)
	d.route("GET /-/password", authz.ManageAccount, d.showChangePassword)
	d.route("POST /-/password", authz.ManageAccount, d.changePassword)

	d.route("GET /-/keys", authz.ManageKeys, d.showKeys)
	d.route("POST /-/keys", authz.ManageKeys, d.createKey)
	d.route("POST /-/keys/{id}/revoke", authz.ManageKeys, d.revokeKey)

	d.route("GET /-/transfer", authz.ExportLinks, d.showTransfer)
	d.route("POST /-/transfer", authz.ImportLinks, d.importLinks)
	d.route("GET /-/export", authz.ExportLinks, d.exportLinks)

	d.route("GET /-/users", authz.ManageUsers, d.showUsers)
	d.route("POST /-/users", authz.ManageUsers, d.createUser)
	d.route("POST /-/users/{name}/edit", authz.ManageUsers, d.editUser)
	d.route("POST /-/users/{name}/reset", authz.ManageUsers, d.resetUserPassword)
	d.route("POST /-/users/{name}/delete", authz.ManageUsers, d.deleteUser)

	d.route("GET /-/domains", authz.ManageDomains, d.showDomains)
	d.route("POST /-/domains", authz.ManageDomains, d.createDomain)
	d.route("GET /-/domains/{name}", authz.ManageDomains, d.showDomain)
	d.route("POST /-/domains/{name}", authz.ManageDomains, d.editDomain)
	d.route("POST /-/domains/{name}/delete", authz.ManageDomains, d.deleteDomain)

	d.route("GET /-/blocked-hosts", authz.ManageBlocks, d.showBlocks)
	d.route("POST /-/blocked-hosts", authz.ManageBlocks, d.blockHost)
	d.route("POST /-/blocked-hosts/{host}/delete", authz.ManageBlocks, d.unblockHost)

	d.publicRoute("/", notFound)
}

func notFound(*request) error { return errs.NotFound("there is no such page") }
