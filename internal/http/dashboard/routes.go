package dashboard

import (
	"atajo/internal/core/errs"
	"atajo/internal/core/share"
	"atajo/internal/http/page"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
)

// These are the paths that handlers redirect to or compare with. Templates spell out their own.
const (
	homePath        = "/-/" // The list of links. It is also the prefix of every other page.
	publicFormPath  = "/-/shorten"
	signInPath      = "/-/sign-in"
	overviewPath    = "/-/overview"
	passwordPath    = "/-/password"
	keysPath        = "/-/keys"
	webhooksPath    = "/-/webhooks"
	sharesPath      = "/-/shares"
	shareTagPath    = "/-/overview/share"
	teamsPath       = "/-/teams"
	usersPath       = "/-/users"
	domainsPath     = "/-/domains"
	blocksPath      = "/-/blocked-hosts"
	blockedURLsPath = "/-/blocked-urls"
	blocklistsPath  = "/-/blocklists"
	makersPath      = "/-/makers"
	auditPath       = "/-/audit"
	draftsPath      = "/-/drafts/"
	transferPath    = "/-/transfer"
	exportPath      = "/-/export"
	bulkPath        = "/-/bulk"
	tagsPath        = "/-/tags"
	reportsPath     = "/-/reports"
)

func (d *Dashboard) addRoutes() {
	d.mux.Handle("GET /-/assets/{name}", d.assets)

	d.publicRoute("GET /{$}", d.showPublicForm)
	d.publicRoute("GET /-/shorten", d.showPublicForm)
	d.publicFormRoute("/-/shorten", d.submitPublicForm, d.showPublicForm)
	d.publicRoute("GET "+accounts.ResetPath+"{secret}", d.showSetPassword)
	d.publicFormRoute(accounts.ResetPath+"{secret}", d.setPassword, d.showSetPassword)
	d.publicRoute("GET /-/sign-in", d.showSignIn)
	// A repeat of these two is harmless as it is, and a flood of them must cause no writes.
	d.publicRoute("POST /-/sign-in", requireBody(d.signIn, d.showSignIn))
	d.publicRoute("POST /-/sign-out", d.signOut)
	d.publicRoute("GET "+oidcStartPath, d.requireOIDC(d.startSignOn))
	d.publicRoute("GET "+OIDCCallbackPath, d.requireOIDC(d.finishSignOn))
	d.pageRoute(oidcLinkPath, authz.ManageAccount, d.requireOIDC(d.leaveForProvider))
	d.formRoute(oidcLinkPath, authz.ManageAccount, d.requireOIDC(d.beginLink), d.showChangePassword)
	d.pageRoute(draftsPath+"{token}", authz.ManageAccount, d.showDraft)

	d.pageRoute("/-/{$}", authz.ReadLinks, d.showLinks)
	d.formRoute("/-/{$}", authz.CreateLinks, d.createLink, d.showLinks)
	d.pageRoute("/-/links/{code}", authz.ReadLinks, d.showLink)
	d.pageRoute("/-/links/{code}/qr", authz.ReadLinks, d.sendQRCode)
	d.pageRoute("/-/links/{code}/clicks", authz.ReadStats, d.showLinkClicks)
	d.pageRoute("/-/links/{code}/history", authz.ReadLinks, d.showHistory)
	d.formRoute("/-/links/{code}/history", authz.EditLinks, d.revertLink, d.showHistory)
	d.pageRoute("/-/links/{code}/edit", authz.EditLinks, d.showEditLink)
	d.formRoute("/-/links/{code}/edit", authz.EditLinks, d.editLink, d.showEditLink)
	d.formRoute("/-/links/{code}/disable", authz.EditLinks, d.setLinkDisabled, returnToPage)
	d.confirmedRoute("/-/links/{code}/delete", authz.EditLinks, d.askToDeleteLink, d.deleteLink)
	d.confirmedRoute("/-/links/{code}/erase", authz.EditLinks, d.askToEraseClicks, d.eraseClicks)
	d.pageRoute("/-/links/{code}/move", authz.GiveLinks, d.showMoveLink)
	d.formRoute("/-/links/{code}/move", authz.GiveLinks, d.moveLink, d.showMoveLink)
	d.confirmedRoute(bulkPath, authz.ReadLinks, d.askForBulkAction, d.runBulkAction)
	d.pageRoute(tagsPath, authz.ReadLinks, d.showTags)
	d.confirmedRoute(tagsPath+"/rename", authz.EditLinks, d.askToRenameTag, d.renameTag)
	d.confirmedRoute(tagsPath+"/merge", authz.EditLinks, d.askToMergeTag, d.mergeTag)
	d.confirmedRoute(tagsPath+"/delete", authz.EditLinks, d.askToDeleteTag, d.deleteTag)
	d.pageRoute("/-/overview", authz.ReadStats, d.showOverview)
	d.pageRoute("/-/overview/clicks", authz.ReadStats, d.showAllClicks)

	d.pageRoute("/-/password", authz.ManageAccount, d.showChangePassword)
	d.formRoute("/-/password", authz.ManageAccount, d.changePassword, d.showChangePassword)

	d.pageRoute("/-/keys", authz.ManageKeys, d.showKeys)
	d.formRoute("/-/keys", authz.ManageKeys, d.createKey, d.showKeys)
	d.confirmedRoute("/-/keys/{id}/revoke", authz.ManageKeys, d.askToRevokeKey, d.revokeKey)

	d.pageRoute("/-/transfer", authz.ExportLinks, d.showTransfer)
	d.formRoute("/-/transfer", authz.ImportLinks, d.importLinks, d.restoreImportForm)
	d.pageRoute("/-/export", authz.ExportLinks, d.exportLinks)

	d.pageRoute("/-/users", authz.ManageUsers, d.showUsers)
	d.formRoute("/-/users", authz.ManageUsers, d.createUser, d.showUsers)
	d.addUserActionRoutes()

	d.addTeamRoutes()
	d.addWebhookRoutes()
	d.addShareRoutes()
	d.addMakerRoutes()

	d.pageRoute("/-/domains", authz.ManageDomains, d.showDomains)
	d.formRoute("/-/domains", authz.ManageDomains, d.submitDomain, d.showDomains)
	d.confirmedRoute("/-/domains/{name}/add", authz.ManageDomains, d.askToAddDomain, d.addDomain)
	d.pageRoute("/-/domains/{name}", authz.ManageDomains, d.showDomain)
	d.formRoute("/-/domains/{name}", authz.ManageDomains, d.editDomain, d.showDomain)
	d.formRoute("/-/domains/{name}/retry", authz.ManageDomains, d.retryCertificate, returnToPage)
	d.confirmedRoute("/-/domains/{name}/delete", authz.ManageDomains, d.askToDeleteDomain, d.deleteDomain)

	d.pageRoute("/-/misses", authz.ReadMisses, d.showMisses)
	d.publicRoute("GET "+page.MissingPath, d.showMissing)
	d.publicRoute("GET "+optInPath, d.showOptIn)
	d.publicRoute("POST "+optInPath, d.setOptIn) // It only sets a cookie, so a repeat is harmless.

	d.addReportFormRoutes()
	d.pageRoute(reportsPath, authz.ManageReports, d.showAbuseQueue)
	d.formRoute(reportsPath+"/{id}/status", authz.ManageReports, d.setReportStatus, returnToPage)
	d.formRoute(reportsPath+"/{id}/lock", authz.ManageReports, d.lockReportedLink, returnToPage)
	d.confirmedRoute(reportsPath+"/{id}/act", authz.ManageReports, d.askToActOnReport, d.actOnReport)

	d.pageRoute("/-/audit", authz.ReadAudit, d.showAudit)

	d.addBlockRoutes()

	d.publicRoute("/", notFound)
}

// addUserActionRoutes gives each action on a user a route of its own, which reads only the inputs of its page. A
// confirmed POST can therefore do only what that page described.
func (d *Dashboard) addUserActionRoutes() {
	const (
		user   = "/-/users/{name}"
		action = authz.ManageUsers
	)
	d.confirmedRoute(user+"/promote", action, d.withUser(d.askToPromoteUser), d.withUser(d.promoteUser))
	d.pageRoute(user+"/demote", action, d.withUser(d.askToDemoteUser))
	d.formRoute(user+"/demote", action, d.withUser(d.demoteUser), d.withUser(d.askToDemoteUser))
	d.confirmedRoute(user+"/suspend", action, d.withUser(d.askToSuspendUser), d.withUser(d.suspendUser))
	d.formRoute(user+"/unsuspend", action, d.withUser(d.endSuspension), returnToPage)
	d.confirmedRoute(user+"/reset", action, d.withUser(d.askToResetPassword), d.withUser(d.resetPassword))
	d.confirmedRoute(user+"/deactivate", action, d.withUser(d.askToDeactivateUser), d.withUser(d.deactivateUser))
	d.confirmedRoute(user+"/reactivate", action, d.withUser(d.askToReactivateUser), d.withUser(d.reactivateUser))
	d.confirmedRoute(user+"/transfer", action, d.withUser(d.askToTransferUserLinks), d.withUser(d.transferUserLinks))
	d.confirmedRoute(user+"/delete", action, d.withUser(d.askToDeleteUser), d.withUser(d.deleteUser))
}

// addTeamRoutes registers the pages of teams. The action of a route is checked for the user's own account, and that
// which is passed to withTeam for the team.
func (d *Dashboard) addTeamRoutes() {
	const (
		team   = "/-/teams/{name}"
		member = team + "/members/{user}"
	)
	asViewer := func(h teamHandler) handler { return d.withTeam(authz.ReadTeams, h) }
	asManager := func(h teamHandler) handler { return d.withTeam(authz.ManageMembers, h) }
	asGiver := func(h teamHandler) handler { return d.withTeam(authz.GiveLinks, h) }
	asAdmin := func(h teamHandler) handler { return d.withTeam(authz.ManageTeams, h) }

	d.pageRoute("/-/teams", authz.ReadTeams, d.showTeams)
	d.formRoute("/-/teams", authz.ManageTeams, d.createTeam, d.showTeams)
	d.pageRoute(team, authz.ReadTeams, asViewer(d.showTeam))
	d.formRoute(team, authz.ManageMembers, asManager(d.addMember), asViewer(d.showTeam))
	d.pageRoute(team+"/rename", authz.ManageTeams, asAdmin(d.showRenameTeam))
	d.formRoute(team+"/rename", authz.ManageTeams, asAdmin(d.renameTeam), asAdmin(d.showRenameTeam))
	d.confirmedRoute(team+"/transfer", authz.GiveLinks, asGiver(d.askToTransferTeamLinks), asGiver(d.transferTeamLinks))
	d.confirmedRoute(team+"/delete", authz.ManageTeams, asAdmin(d.askToDeleteTeam), asAdmin(d.deleteTeam))
	d.pageRoute(member+"/role", authz.ManageMembers, d.withMember(d.askToChangeRole))
	d.formRoute(member+"/role", authz.ManageMembers, d.withMember(d.changeRole), d.withMember(d.askToChangeRole))
	d.confirmedRoute(member+"/remove", authz.ManageMembers,
		d.withRemovableMember(d.askToRemoveMember), d.withRemovableMember(d.removeMember))
}

func (d *Dashboard) addWebhookRoutes() {
	const (
		hook   = webhooksPath + "/{id}"
		action = authz.ManageWebhooks
	)
	show := d.withWebhook(d.showWebhook)
	d.pageRoute(webhooksPath, action, d.showWebhooks)
	d.formRoute(webhooksPath, action, d.createWebhook, d.showWebhooks)
	d.pageRoute(hook, action, show)
	d.formRoute(hook, action, d.withWebhook(d.editWebhook), show)
	d.formRoute(hook+"/disable", action, d.withWebhook(d.setWebhookDisabled), returnToPage)
	d.formRoute(hook+"/test", action, d.withWebhook(d.testWebhook), returnToPage)
	d.confirmedRoute(hook+"/delete", action, d.withWebhook(d.askToDeleteWebhook), d.withWebhook(d.deleteWebhook))
}

func (d *Dashboard) addBlockRoutes() {
	const action = authz.ManageBlocks
	d.pageRoute(blocksPath, action, d.showBlocks)
	d.formRoute(blocksPath, action, d.submitBlock(d.showBlocks), d.showBlocks)
	d.confirmedRoute(blocksPath+"/{host}/add", action, d.askToBlockHost, d.blockHost)
	d.formRoute(blocksPath+"/{host}/delete", action, d.unblockHost, returnToPage)

	d.pageRoute(blockedURLsPath, action, d.showBlockedURLs)
	d.formRoute(blockedURLsPath, action, d.submitBlock(d.showBlockedURLs), d.showBlockedURLs)
	d.confirmedRoute(blockedURLsPath+"/add", action, d.askToBlockURL, d.blockURL)
	d.formRoute(blockedURLsPath+"/{id}/delete", action, d.unblockURL, returnToPage)

	d.pageRoute(blocklistsPath, action, d.showBlocklists)
	d.formRoute(blocklistsPath, action, d.loadBlocklist, d.restoreBlocklistForm)
	d.pageRoute(blocklistsPath+"/{name}", action, d.showBlocklist)
	d.confirmedRoute(blocklistsPath+"/{name}/delete", action, d.askToRemoveBlocklist, d.removeBlocklist)
}

func (d *Dashboard) addShareRoutes() {
	const action = authz.ManageShares
	d.mux.HandleFunc("GET "+share.Path+"{secret...}", d.serveSharedPage)
	d.pageRoute(sharesPath, authz.ReadStats, d.showShares)
	d.confirmedRoute(sharesPath+"/{id}/revoke", action, d.askToRevokeShare, d.revokeShare)
	d.pageRoute("/-/links/{code}/share", action, d.showShareForm)
	d.formRoute("/-/links/{code}/share", action, d.createShare, d.showShareForm)
	d.pageRoute(shareTagPath, action, d.showShareForm)
	d.formRoute(shareTagPath, action, d.createShare, d.showShareForm)
}

func (d *Dashboard) addMakerRoutes() {
	const (
		maker  = makersPath + "/{maker}"
		action = authz.ManageMakers
	)
	d.pageRoute(makersPath, action, d.showMakers)
	d.pageRoute(maker, action, d.showMaker)
	d.confirmedRoute(maker+"/stop", action, d.askToStopMaker, d.stopMaker)
	d.confirmedRoute(maker+"/allow", action, d.askToAllowMaker, d.allowMaker)
}

func notFound(*request) error { return errs.NotFound("there is no such page") }
