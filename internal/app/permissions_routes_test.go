package app

import "maps"

// probeTable holds the requests for each route, by the pattern that the route has in its router.
type probeTable map[string][]routeProbe

// permissionProbes says who may use each route. A probe whose least standing is outsider is about the caller's own
// things, or nobody's, and must only reveal nothing of the team.
func permissionProbes() probeTable {
	all := probeTable{}
	for _, table := range []probeTable{
		apiProbes(), dashboardProbes(), webhookProbes(), shareProbes(), compatProbes(), generalProbes(),
		bulkProbes(),
		blockProbes(),
		makerProbes(),
		certificateProbes(),
		reportProbes(),
	} {
		maps.Copy(all, table)
	}
	return all
}

// reads returns a probe that changes nothing, and whose response contains some text.
func reads(least standing, query, shows string) routeProbe {
	return routeProbe{least: least, query: query, shows: shows}
}

// writes returns a probe that changes something.
func writes(least standing, query, body string) routeProbe {
	return routeProbe{least: least, query: query, body: body, changes: true}
}

// fails returns a probe that gets the same status for everybody, and does nothing.
func fails(query string, status int) routeProbe {
	return routeProbe{query: query, status: status}
}

func makerProbes() probeTable {
	return probeTable{
		"GET /api/makers":                {reads(admin, "", "")},
		"GET /api/makers/{maker}":        {reads(admin, "", "")},
		"POST /api/makers/{maker}/stop":  {writes(admin, "", "{}")},
		"POST /api/makers/{maker}/allow": {writes(admin, "/api/makers/{stoppedMaker}/allow", "{}")},

		"GET /-/makers":                {reads(admin, "", "")},
		"GET /-/makers/{maker}":        {reads(admin, "", "")},
		"GET /-/makers/{maker}/stop":   {reads(admin, "", "")},
		"POST /-/makers/{maker}/stop":  {writes(admin, "", "")},
		"GET /-/makers/{maker}/allow":  {reads(admin, "/-/makers/{stoppedMaker}/allow", "")},
		"POST /-/makers/{maker}/allow": {writes(admin, "/-/makers/{stoppedMaker}/allow", "")},
	}
}

func certificateProbes() probeTable {
	return probeTable{
		"GET /api/certificates":               {reads(admin, "", "")},
		"POST /api/certificates/{name}/retry": {writes(admin, "/api/certificates/{failedDomain}/retry", "")},
		"POST /-/domains/{name}/retry":        {writes(admin, "/-/domains/{failedDomain}/retry", "")},
	}
}

func apiProbes() probeTable {
	return probeTable{
		"GET /api/me": {reads(outsider, "", "")},
		"POST /api/links": {
			writes(editor, "", `{"url": "https://example.com/{new}", "owner": "{team}"}`),
			writes(outsider, "", `{"url": "https://example.com/"}`),
		},
		"POST /api/links/batch": {
			{
				least:   editor,
				body:    `{"links": [{"url": "https://example.com/{new}", "owner": "{team}"}]}`,
				changes: true,
				refusal: 200,
			},
		},
		"GET /api/links": {
			reads(viewer, "?owner={team}", hiddenTarget),
			reads(outsider, "", ""),
			reads(outsider, "?q=hid", ""),
		},
		"GET /api/links/{code}": {reads(viewer, "", hiddenTarget)},
		"PATCH /api/links/{code}": {
			writes(editor, "", `{"title": "new"}`),
			writes(manager, "", `{"owner": "hiddenviewer"}`),
			writes(admin, "", `{"locked": true}`),
		},
		"DELETE /api/links/{code}":        {writes(editor, "", "")},
		"GET /api/links/{code}/qr":        {reads(viewer, "", "")},
		"GET /api/links/{code}/stats":     {reads(viewer, "", hiddenReferrer)},
		"GET /api/links/{code}/clicks":    {reads(viewer, "", hiddenReferrer)},
		"DELETE /api/links/{code}/clicks": {writes(editor, "", "")},
		"GET /api/links/{code}/history":   {reads(viewer, "", hiddenTarget)},
		"POST /api/links/{code}/revert":   {writes(editor, "", `{"version": 1}`)},
		"GET /api/tags":                   {reads(viewer, "?owner={team}", hiddenTag), reads(outsider, "", "")},

		"GET /api/links/{code}/stats/export": {reads(viewer, "", hiddenReferrer)},
		"GET /api/stats/export":              {reads(viewer, "?owner={team}", hiddenReferrer), reads(outsider, "", "")},

		"GET /api/stats": {
			reads(viewer, "?owner={team}", hiddenReferrer),
			reads(outsider, "", ""),
			reads(outsider, "?tag=hiddentag", ""),
		},
		"GET /api/clicks": {
			reads(viewer, "?owner={team}", hiddenReferrer), reads(outsider, "", ""),
		},
		"GET /api/clicks/feed": {
			reads(viewer, "?owner={team}", hiddenReferrer), reads(outsider, "", ""),
		},
		"GET /api/clicks/export": {
			reads(viewer, "?owner={team}", hiddenReferrer), reads(outsider, "", ""),
		},
		"GET /api/export": {
			reads(viewer, "?owner={team}", hiddenTarget), reads(outsider, "", ""),
		},
		"POST /api/import": {
			writes(editor, "?owner={team}", "https://example.com/{new}"),
		},
		"GET /api/audit": {reads(manager, "?owner={team}", "link.updated")},
		"POST /api/keys": {
			writes(manager, "", `{"team": "{team}"}`), writes(admin, "", `{"user": "{user}"}`),
		},
		"GET /api/keys": {
			reads(manager, "?team={team}", hiddenTeam), reads(outsider, "", ""),
		},
		"DELETE /api/keys/{id}": {writes(manager, "", "")},
		"POST /api/teams":       {writes(admin, "", `{"name": "{new}"}`)},
		"GET /api/teams":        {reads(outsider, "", "")},
		"GET /api/teams/{name}": {reads(viewer, "", hiddenTeam)},
		"PATCH /api/teams/{name}": {
			writes(admin, "/api/teams/{emptyTeam}", `{"name": "{new}"}`),
		},
		"DELETE /api/teams/{name}":                {writes(admin, "/api/teams/{emptyTeam}", "")},
		"POST /api/teams/{name}/transfer":         {writes(manager, "", `{"transferTo": "hiddenviewer"}`)},
		"GET /api/teams/{name}/members":           {reads(viewer, "", "hiddenmanager")},
		"PUT /api/teams/{name}/members/{user}":    {writes(manager, "", `{"role": "manager"}`)},
		"DELETE /api/teams/{name}/members/{user}": {writes(manager, "", "")},
		"POST /api/users":                         {writes(admin, "", `{"name": "{new}"}`)},
		"GET /api/users":                          {reads(admin, "", "hiddenviewer")},
		"GET /api/users/{name}":                   {reads(admin, "", "")},
		"PATCH /api/users/{name}":                 {writes(admin, "", `{"deactivated": true}`)},
		"DELETE /api/users/{name}":                {writes(admin, "?transferTo={team}", "")},
		"POST /api/users/{name}/transfer":         {writes(admin, "", `{"transferTo": "{team}"}`)},
		"PUT /api/users/{name}/identity": {
			writes(admin, "", `{"issuer": "proxy", "subject": "{new}"}`),
		},
		"DELETE /api/users/{name}/identity": {reads(admin, "", "")},
		"POST /api/domains":                 {writes(admin, "", `{"name": "{new}.example"}`)},
		"GET /api/domains":                  {reads(outsider, "", "")},
		"GET /api/domains/{name}":           {reads(outsider, "", "")},
		"PATCH /api/domains/{name}":         {writes(admin, "", `{"rootUrl": "https://example.com/"}`)},
		"DELETE /api/domains/{name}":        {writes(admin, "", "")},
		"GET /api/misses":                   {reads(admin, "", "")},
		"POST /api/blocked-hosts":           {writes(admin, "", `{"host": "{new}.example"}`)},
		"GET /api/blocked-hosts":            {reads(admin, "", "")},
		"DELETE /api/blocked-hosts/{host}":  {writes(admin, "", "")},
	}
}

func dashboardProbes() probeTable {
	return probeTable{
		"GET /-/{$}": {
			reads(viewer, "?owner={team}", hiddenTarget),
			reads(outsider, "", ""),
			reads(outsider, "?q=hid", ""),
		},
		"POST /-/{$}": {
			writes(editor, "?owner={team}", "url=https://example.com/{new}&owner={team}"),
		},
		"GET /-/links/{code}": {
			reads(viewer, "", hiddenTarget), reads(viewer, "?format=csv", hiddenReferrer),
		},
		"GET /-/links/{code}/qr": {reads(viewer, "", "")},
		"GET /-/links/{code}/clicks": {
			reads(viewer, "", hiddenReferrer),
			reads(viewer, "?format=csv", hiddenReferrer),
		},
		"GET /-/links/{code}/history":  {reads(viewer, "", hiddenTarget)},
		"POST /-/links/{code}/history": {writes(editor, "", "to=1&seen=")},
		"GET /-/links/{code}/edit":     {reads(editor, "", "")},
		"POST /-/links/{code}/edit":    {writes(editor, "", "was=title%3Dhiddentitle&title=new")},
		"POST /-/links/{code}/disable": {writes(editor, "", "")},
		"GET /-/links/{code}/delete":   {reads(editor, "", "")},
		"POST /-/links/{code}/delete":  {writes(editor, "", "")},
		"GET /-/links/{code}/erase":    {reads(editor, "", "")},
		"POST /-/links/{code}/erase":   {writes(editor, "", "")},
		"GET /-/links/{code}/move":     {reads(manager, "", "")},
		"POST /-/links/{code}/move":    {writes(manager, "", "owner=hiddenviewer")},
		"GET /-/overview": {
			reads(viewer, "?owner={team}", hiddenReferrer), reads(outsider, "", ""),
		},
		"GET /-/overview/clicks": {
			reads(viewer, "?owner={team}", hiddenReferrer),
			reads(viewer, "?owner={team}&format=csv", hiddenReferrer),
			reads(outsider, "", ""),
		},
		"GET /-/transfer":  {reads(viewer, "?owner={team}", "")},
		"POST /-/transfer": {writes(editor, "?owner={team}", "owner={team}&file=https://example.com/{new}")},
		"GET /-/export": {
			reads(viewer, "?format=csv&owner={team}", hiddenTarget),
			reads(outsider, "?format=csv", ""),
		},
		"GET /-/audit": {reads(manager, "?owner={team}", "hiddeneditor")},
		"GET /-/keys": {
			reads(manager, "?team={team}", ""), reads(outsider, "", ""),
		},
		"POST /-/keys": {
			writes(manager, "?team={team}", "scope=read&team={team}"),
		},
		"GET /-/keys/{id}/revoke":  {reads(manager, "", "")},
		"POST /-/keys/{id}/revoke": {writes(manager, "", "")},
		"GET /-/teams":             {reads(outsider, "", "")},
		"POST /-/teams":            {writes(admin, "", "name={new}")},
		"GET /-/teams/{name}":      {reads(viewer, "", "hiddenmanager")},
		"POST /-/teams/{name}": {
			writes(manager, "/-/teams/{emptyTeam}", "user={user}&role=viewer"),
		},
		"GET /-/teams/{name}/rename": {reads(admin, "/-/teams/{emptyTeam}/rename", "")},
		"POST /-/teams/{name}/rename": {
			writes(admin, "/-/teams/{emptyTeam}/rename", "name={new}"),
		},
		"GET /-/teams/{name}/delete":                 {reads(admin, "/-/teams/{emptyTeam}/delete", "")},
		"POST /-/teams/{name}/delete":                {writes(admin, "/-/teams/{emptyTeam}/delete", "")},
		"GET /-/teams/{name}/transfer":               {reads(manager, "", "")},
		"POST /-/teams/{name}/transfer":              {writes(manager, "", "transferTo=hiddenviewer")},
		"GET /-/teams/{name}/members/{user}/role":    {reads(manager, "?role=manager", "")},
		"POST /-/teams/{name}/members/{user}/role":   {writes(manager, "", "role=manager")},
		"GET /-/teams/{name}/members/{user}/remove":  {reads(manager, "", "")},
		"POST /-/teams/{name}/members/{user}/remove": {writes(manager, "", "")},
		"GET /-/users":                        {reads(admin, "", "")},
		"POST /-/users":                       {writes(admin, "", "name={new}")},
		"GET /-/users/{name}/promote":         {reads(admin, "", "")},
		"POST /-/users/{name}/promote":        {writes(admin, "", "")},
		"GET /-/users/{name}/suspend":         {reads(admin, "", "")},
		"POST /-/users/{name}/suspend":        {writes(admin, "", "")},
		"GET /-/users/{name}/reset":           {reads(admin, "", "")},
		"POST /-/users/{name}/reset":          {writes(admin, "", "")},
		"GET /-/users/{name}/deactivate":      {reads(admin, "", "")},
		"POST /-/users/{name}/deactivate":     {writes(admin, "", "")},
		"GET /-/users/{name}/delete":          {reads(admin, "", "")},
		"POST /-/users/{name}/delete":         {writes(admin, "", "")},
		"GET /-/users/{name}/transfer":        {reads(admin, "", "")},
		"POST /-/users/{name}/transfer":       {writes(admin, "", "transferTo={team}")},
		"GET /-/users/{name}/demote":          {reads(admin, "", "")},
		"POST /-/users/{name}/demote":         {reads(admin, "", "")},
		"GET /-/users/{name}/reactivate":      {reads(admin, "", "")},
		"POST /-/users/{name}/reactivate":     {reads(admin, "", "")},
		"POST /-/users/{name}/unsuspend":      {reads(admin, "", "")},
		"GET /-/domains":                      {reads(admin, "", "")},
		"POST /-/domains":                     {writes(admin, "", "name={new}.example")},
		"GET /-/domains/{name}/add":           {reads(admin, "/-/domains/{new}.example/add", "")},
		"POST /-/domains/{name}/add":          {writes(admin, "/-/domains/{new}.example/add", "")},
		"GET /-/domains/{name}":               {reads(admin, "", "")},
		"POST /-/domains/{name}":              {writes(admin, "", "was=&rootUrl=https://example.com/")},
		"GET /-/domains/{name}/delete":        {reads(admin, "", "")},
		"POST /-/domains/{name}/delete":       {writes(admin, "", "")},
		"GET /-/misses":                       {reads(admin, "", "")},
		"GET /-/blocked-hosts":                {reads(admin, "", "")},
		"POST /-/blocked-hosts":               {{least: admin, body: "host={new}.example"}},
		"GET /-/blocked-hosts/{host}/add":     {reads(admin, "/-/blocked-hosts/{new}.example/add", "")},
		"POST /-/blocked-hosts/{host}/add":    {writes(admin, "/-/blocked-hosts/{new}.example/add", "")},
		"POST /-/blocked-hosts/{host}/delete": {writes(admin, "", "")},
	}
}

// webhookProbes has the routes of webhooks, in the API and in the dashboard.
func webhookProbes() probeTable {
	return probeTable{
		"POST /api/webhooks": {
			writes(manager, "", `{"url": "https://example.com/", "events": ["link.created"], "owner": "{team}"}`),
		},
		"GET /api/webhooks":                 {reads(manager, "?owner={team}", ""), reads(outsider, "", "")},
		"GET /api/webhooks/{id}":            {reads(manager, "", hiddenTeam)},
		"PATCH /api/webhooks/{id}":          {writes(manager, "", `{"disabled": true}`)},
		"DELETE /api/webhooks/{id}":         {writes(manager, "", "")},
		"GET /api/webhooks/{id}/deliveries": {reads(manager, "", "")},
		"POST /api/webhooks/{id}/test":      {reads(manager, "", `"delivered":true`)},

		"GET /-/webhooks": {reads(outsider, "", "")},
		"POST /-/webhooks": {
			writes(manager, "?owner={team}", "url=https://example.com/&events=link.created"),
		},
		"GET /-/webhooks/{id}":          {reads(manager, "", hiddenTeam)},
		"POST /-/webhooks/{id}":         {writes(manager, "", "url=https://example.com/&events=link.created")},
		"POST /-/webhooks/{id}/disable": {writes(manager, "", "disabled=true")},
		"POST /-/webhooks/{id}/test":    {reads(manager, "", "")},
		"GET /-/webhooks/{id}/delete":   {reads(manager, "", "")},
		"POST /-/webhooks/{id}/delete":  {writes(manager, "", "")},
	}
}

// bulkProbes has the routes that change many links, in the API and in the dashboard. Each that changes something names
// the link, so that the next gets a new one.
func bulkProbes() probeTable {
	const (
		filter  = `{"filter": {"owner": "{team}", "q": "{code}"}, `
		inList  = "?owner={team}&q={code}&all=on&action="
		withTag = "?owner={team}&tag=hiddentag&back={code}"
	)
	return probeTable{
		"POST /api/links/bulk": {
			writes(editor, "", filter+`"addTags": ["new"]}`),
			writes(editor, "", filter+`"delete": true}`),
			writes(admin, "", filter+`"set": {"locked": true}}`),
			writes(manager, "", filter+`"set": {"owner": "hiddenviewer"}}`),
			{least: editor, body: `{"codes": ["{code}"], "delete": true}`, changes: true, refusal: 200},
		},
		"PATCH /api/tags/{tag}":  {writes(editor, "/api/tags/hiddentag?owner={team}", `{"name": "{code}"}`)},
		"DELETE /api/tags/{tag}": {reads(editor, "/api/tags/hiddentag?owner={team}&dryRun=true", `"changed":1`)},

		"GET /-/bulk": {
			reads(viewer, inList+"export", hiddenTarget),
			reads(editor, inList+"delete", hiddenTarget),
			reads(manager, inList+"move", hiddenTarget),
		},
		"POST /-/bulk": {
			writes(editor, inList+"disable", ""), writes(manager, inList+"move", "set.owner=hiddenviewer"),
		},
		"GET /-/tags":         {reads(viewer, "?owner={team}", hiddenTag), reads(outsider, "", "")},
		"GET /-/tags/rename":  {reads(editor, withTag, hiddenTarget)},
		"POST /-/tags/rename": {writes(editor, withTag, "name={new}")},
		"GET /-/tags/merge":   {reads(editor, withTag+"&name=other", hiddenTarget)},
		"POST /-/tags/merge":  {writes(editor, withTag+"&name=other", "")},
		"GET /-/tags/delete":  {reads(editor, withTag, hiddenTarget)},
		"POST /-/tags/delete": {writes(editor, withTag, "")},
	}
}

// shareProbes has the routes of shares, in the API and in the dashboard.
func shareProbes() probeTable {
	const ofTag = "?owner={team}&tag=" + hiddenTag
	return probeTable{
		"POST /api/shares": {
			writes(editor, "", `{"code": "{code}"}`),
			writes(editor, "", `{"tag": "hiddentag", "owner": "{team}"}`),
		},
		"GET /api/shares":         {reads(viewer, "?owner={team}", ""), reads(outsider, "", "")},
		"DELETE /api/shares/{id}": {writes(editor, "", "")},

		"GET /-/shares":              {reads(viewer, "?owner={team}", ""), reads(outsider, "", "")},
		"GET /-/shares/{id}/revoke":  {reads(editor, "", "")},
		"POST /-/shares/{id}/revoke": {writes(editor, "", "")},
		"GET /-/links/{code}/share":  {reads(editor, "", "")},
		"POST /-/links/{code}/share": {writes(editor, "", "")},
		"GET /-/overview/share":      {reads(editor, ofTag, hiddenTag)},
		"POST /-/overview/share":     {writes(editor, ofTag, "")},
		"GET /-/shared/{secret...}":  {fails("/-/shared/none", 404)},
	}
}

// reportProbes has the routes of reports of abuse, in the API and in the dashboard.
func reportProbes() probeTable {
	return probeTable{
		"GET /-/report":  {reads(outsider, "?link={code}", "")},
		"POST /-/report": {{least: outsider, body: "link={code}"}},

		"GET /api/reports":        {reads(admin, "", "")},
		"GET /api/reports/{id}":   {reads(admin, "", hiddenTarget)},
		"PATCH /api/reports/{id}": {writes(admin, "", `{"action": "lock"}`)},

		"GET /-/reports":              {reads(admin, "", "")},
		"POST /-/reports/{id}/status": {writes(admin, "?status=dismissed", "")},
		"POST /-/reports/{id}/lock":   {writes(admin, "", "")},
		"GET /-/reports/{id}/act":     {reads(admin, "?action=blockUrl", hiddenTarget)},
		"POST /-/reports/{id}/act":    {writes(admin, "?action=blockUrl", "")},
	}
}

// compatProbes has the routes of the Shlink and YOURLS APIs.
func compatProbes() probeTable {
	return probeTable{
		"GET /rest/short-urls":             {reads(outsider, "", ""), reads(outsider, "?searchTerm=hid", "")},
		"POST /rest/short-urls":            {writes(outsider, "", `{"longUrl": "https://example.com/"}`)},
		"GET /rest/short-urls/shorten":     {writes(outsider, "?longUrl=https://example.com/", "")},
		"PATCH /rest/short-urls/{code...}": {writes(editor, "", `{"title": "new"}`)},
		"GET /rest/short-urls/{code...}": {
			reads(viewer, "", hiddenTarget),
			reads(viewer, "/rest/short-urls/{code}/visits", hiddenReferrer),
			reads(viewer, "/rest/short-urls/{code}/redirect-rules", hiddenTarget),
		},
		"DELETE /rest/short-urls/{code...}": {
			writes(editor, "", ""),
			writes(editor, "/rest/short-urls/{code}/visits", ""),
		},
		"POST /rest/short-urls/{code...}": {
			fails("", 404),
			writes(editor, "/rest/short-urls/{code}/redirect-rules", `{"redirectRules": [
				{"longUrl": "https://example.com/", "conditions": [{"type": "device", "matchValue": "ios"}]}]}`),
		},
		"GET /rest/tags/{path...}": {
			// Shlink's lists name no owner, so only an admin's include those of a team.
			{least: admin, query: "/rest/tags/hiddentag/visits", shows: hiddenReferrer, refusal: 404},
		},
		"PATCH /rest/domains/redirects": {
			writes(admin, "", `{"domain": "{domain}", "baseUrlRedirect": "https://example.com/"}`),
		},
		"GET /rest/health":       {reads(outsider, "", "")},
		"GET /rest/tags":         {reads(outsider, "", "")},
		"GET /rest/tags/stats":   {reads(outsider, "", "")},
		"GET /rest/domains":      {reads(outsider, "", "")},
		"GET /rest/visits":       {reads(outsider, "", "")},
		"GET /rest/mercure-info": {fails("", 501)},
		// These two name {code}, so that the link that loses its tag is replaced.
		"PUT /rest/tags": {
			{least: admin, body: `{"oldName": "hiddentag", "newName": "{code}"}`, changes: true, refusal: 404},
		},
		"DELETE /rest/tags": {
			{least: admin, query: "?tags[]=hiddentag&tags[]={code}", changes: true, refusal: 204},
		},
		"GET /rest/visits/orphan":                          {reads(outsider, "", "")},
		"DELETE /rest/visits/orphan":                       {writes(admin, "", "")},
		"GET /rest/visits/non-orphan":                      {reads(outsider, "", "")},
		"GET /rest/domains/{domain}/visits":                {reads(outsider, "/rest/domains/DEFAULT/visits", "")},
		"GET /yourls-api.php?format=json&action=shorturl":  {writes(outsider, "&url=https://example.com/", "")},
		"GET /yourls-api.php?format=json&action=expand":    {reads(viewer, "&shorturl={code}", hiddenTarget)},
		"GET /yourls-api.php?format=json&action=url-stats": {reads(viewer, "&shorturl={code}", hiddenTarget)},
		"GET /yourls-api.php?format=json&action=stats":     {reads(outsider, "&limit=10", "")},
		"GET /yourls-api.php?format=json&action=db-stats":  {reads(outsider, "", "")},
		"GET /yourls-api.php?format=json&action=version":   {reads(outsider, "", "")},
	}
}

// generalProbes has the routes that have nothing to do with links or accounts other than the caller's.
func generalProbes() probeTable {
	return probeTable{
		"GET /{$}":                  {reads(outsider, "", "")},
		"/{$}":                      {reads(outsider, "", "")},
		"/-/":                       {reads(outsider, "", "")},
		"GET /-/shorten":            {reads(outsider, "", "")},
		"GET /-/sign-in":            {reads(outsider, "", "")},
		"POST /-/sign-out":          {reads(outsider, "", "")},
		"GET /-/password":           {reads(outsider, "", "")},
		"GET /-/healthy":            {reads(outsider, "", "")},
		"GET /-/ready":              {reads(outsider, "", "")},
		"GET /robots.txt":           {reads(outsider, "", "")},
		"GET /favicon.ico":          {reads(outsider, "", "")},
		"GET /api/docs":             {reads(outsider, "", "")},
		"GET /api/openapi-3.0.json": {reads(outsider, "", "")},
		"GET /api/openapi-3.0.yaml": {reads(outsider, "", "")},
		"GET /api/openapi.yaml":     {reads(outsider, "", "")},
		"GET /api/openapi.json":     {reads(outsider, "", "")},
		"GET /-/missing":            {fails("?host=go.example&path=hidden", 404)},
		"GET /-/suggest":            {fails("", 404)},
		"POST /-/suggest":           {reads(outsider, "", "")},

		"GET /.well-known/apple-app-site-association": {fails("", 404)},
		"GET /.well-known/acme-challenge/{token}":     {fails("/.well-known/acme-challenge/none", 404)},
		"GET /.well-known/assetlinks.json":            {fails("", 404)},

		"/api":                          {fails("", 404)},
		"/api/":                         {fails("", 404)},
		"/rest/":                        {fails("", 404)},
		"/":                             {fails("/-/none", 404), fails("/api/none", 404)},
		"/yourls-api.php":               {fails("", 400)},
		"GET /-/assets/{name}":          {fails("/-/assets/none", 404)},
		"POST /-/shorten":               {fails("", 403)},
		"POST /-/sign-in":               {fails("", 403)},
		"POST /-/password":              {fails("", 422)},
		"GET /-/set-password/{secret}":  {fails("/-/set-password/none", 404)},
		"POST /-/set-password/{secret}": {fails("/-/set-password/none", 404)},
		"GET /-/drafts/{token}":         {fails("/-/drafts/none", 303)},
		"GET /-/oidc/start":             {fails("", 404)},
		"GET /-/oidc/callback":          {fails("", 404)},
		"GET /-/oidc/link":              {fails("", 404)},
		"POST /-/oidc/link":             {fails("", 404)},
	}
}
