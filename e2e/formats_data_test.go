package e2e

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// These are the same in every sample.
const (
	sampleBaseURL  = "https://sho.example"
	sampleAdminKey = "the-admin-key-of-the-test-data"
	spooledClicks  = 3
)

// newSampleNode returns a node that has the samples' base URL and admin key, and has not been started.
func newSampleNode(s storage, flags ...string) *node {
	n := newNode(s, slices.Concat([]string{"--base-url", sampleBaseURL, "--admin-key", sampleAdminKey}, flags)...)
	n.admin = n.withKey(sampleAdminKey)
	return n
}

// sampleRetentionFlags keep the data of a sample from expiring, however old it gets.
func sampleRetentionFlags() []string {
	return []string{"--click-retention", "36000d", "--maker-retention", "36000d", "--audit-retention", "forever"}
}

// createFirstFormatData stores every kind of data that the first release knows, through an API that it has too.
func createFirstFormatData(n *node) {
	n.admin.post("/api/domains", object{"name": "go.example", "notFoundUrl": thirdTarget}).expect(201)
	for _, fields := range []object{
		{"alias": "Café/🎉", "title": "Año nuevo", "tags": []string{"print", "año"}},
		{"expiresAt": "2999-01-01T00:00:00Z"},
		{"private": true, "disabled": true},
		{"alias": "abroad", "domain": "go.example"},
		{"alias": "limited", "maxClicks": 2, "expiredUrl": otherTarget},
		{"alias": "secret", "password": "secret", "startsAt": hoursFromNow(-1), "forwardQuery": true},
		{
			"alias": "ruled",
			"rules": []object{rule("language", "de", otherTarget)},
			"split": []object{variant(thirdTarget, 1)},
		},
		{"alias": "blocked", "url": "https://spam.example"},
		{"alias": "locked", "locked": true},
		{"alias": "deleted"},
	} {
		n.admin.create(fields)
	}
	n.admin.delete(linkPath("deleted")).expect(204)
	n.admin.post("/api/import", "code,url,clicks\nOld,https://example.com/old,40\n").expect(200)
	n.newMember("ben").create(object{"alias": "suspended"})
	n.admin.patch("/api/users/ben", object{"suspended": true}).expect(200)
	n.admin.post("/api/blocked-hosts", object{"host": "spam.example"}).expect(201)

	n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://news.example/").get("/ruled").expect(302)
	n.visit("limited").expect(302)
	n.admin.awaitClicks("ruled", 1)
	n.admin.awaitClicks("limited", 1)
}

// firstFormatPaths returns the routes that show what createFirstFormatData has stored.
func firstFormatPaths() []string {
	return []string{
		"/api/links", "/api/tags", "/api/users", "/api/keys", "/api/domains", "/api/blocked-hosts",
		"/api/stats?" + recentDays(), "/api/links/ruled/stats?" + recentDays(),
	}
}

// recentDays returns a query for yesterday and today.
func recentDays() string {
	today := time.Now().UTC()
	return "from=" + today.AddDate(0, 0, -1).Format(time.DateOnly) + "&to=" + today.Format(time.DateOnly)
}

// createSecondFormatData adds what later releases store, and returns the path of a share's page. The node must run on
// SQLite, allow anonymous links, and allow webhooks to loopback.
func createSecondFormatData(n *node) (sharePath string) {
	createSampleTeam(n)
	createSampleAbuse(n)
	n.admin.patch("/api/domains/go.example", object{
		"rootUrl":                 target,
		"unknownPathUrl":          otherTarget,
		"suggest":                 true,
		"appleAppSiteAssociation": json.RawMessage(`{"applinks":{}}`),
		"assetLinks":              json.RawMessage(`[{"relation":[],"target":{"namespace":"web"}}]`),
	}).expect(200)

	// The webhook is paused, so that a server on the sample sends nothing to its former address.
	n.admin.post("/api/webhooks", object{"url": startHookListener(n.t).url}).expect(201)
	n.admin.post("/api/webhooks/1/test", nil).expect(200)
	n.admin.patch("/api/webhooks/1", object{"disabled": true}).expect(200)

	// The earlier clicks are rolled up and compacted, and the last one stays pending.
	db := dbtest.OpenFile(n.t, n.storage.sqliteFile())
	dbtest.RollUpAll(n.t, db)
	dbtest.CompactClickLog(n.t, db)
	n.visitor().with("User-Agent", windowsChrome).get("/ruled?utm_source=mail").expect(302)
	n.admin.awaitClicks("ruled", 2)
	storeSampleCertificate(n.t, db)

	n.visit("missed").expect(404)
	n.restart() // A node that stops writes the misses that it has counted.
	awaitSearchIndex(n)
	return n.admin.share(object{"tag": "print"})
}

// createSampleTeam adds a team with a member, a key, a link that has a history, and links with the later options.
func createSampleTeam(n *node) {
	cleo := n.newMember("cleo")
	n.admin.post("/api/teams", object{"name": "sales"}).expect(201)
	n.admin.do("PUT", "/api/teams/sales/members/cleo", object{"role": "editor"}).expect(200)
	key := object{"team": "sales", "scope": "write", "expiresAt": "2999-01-01T00:00:00Z", "rateLimit": "10/m"}
	n.admin.post("/api/keys", key).expect(201)
	n.admin.post("/api/users", object{"name": "dora", "role": "member"}).expect(201)
	n.admin.patch("/api/users/dora", object{"deactivated": true}).expect(200)

	cleo.create(object{"alias": "moved", "url": otherTarget})
	cleo.edit("moved", object{"url": thirdTarget})
	cleo.edit("moved", object{"owner": "sales"})
	for _, fields := range []object{
		{"alias": "tagged", "utm": object{"source": "news letter", "campaign": "año"}},
		{"alias": "confirmed", "confirm": true, "deleteAt": "2999-01-01T00:00:00Z", "externalId": "order-7"},
		{"alias": "docs", "forwardPath": true, "redirectStatus": 308},
	} {
		fields["owner"] = "sales"
		cleo.create(fields)
	}
}

// createSampleAbuse adds a blocked URL, a blocklist, and an anonymous link with its maker and an open report.
func createSampleAbuse(n *node) {
	n.admin.create(object{"alias": "phishing", "url": "https://forms.example/d/1?a=1"})
	n.admin.post("/api/blocked-urls", object{"url": "https://forms.example/d/1"}).expect(201)
	n.admin.create(object{"alias": "listed", "url": "https://listed.example/"})
	n.admin.do("PUT", "/api/blocklists/feed", "listed.example\nother.example/bait\n").expect(200)
	anonymous := n.visitorFrom(spammerAddress).create(object{"url": "https://anonymous.example/"})
	n.visitor().report(anonymous.ShortURL, "It asks for my PIN.")
}

// sampleKeyPair stands in for a certificate's PEM texts, so that the repository holds no private key.
func sampleKeyPair() sqldb.KeyPair { return sqldb.KeyPair{Chain: "the chain", PrivateKey: "the key"} }

// storeSampleCertificate gives go.example a certificate. No route can do that without an authority.
func storeSampleCertificate(t *testing.T, db *sqldb.DB) {
	never := time.Date(2999, time.January, 1, 0, 0, 0, 0, time.UTC)
	issued := sqldb.Certificate{Name: "go.example", NotBefore: time.Now(), NotAfter: never, NextAttemptAt: never}
	must(t, db.Certificates.Add(t.Context(), issued.Name, never))
	must(t, db.Certificates.SaveIssued(t.Context(), issued, sampleKeyPair()))
}

// secondFormatPaths returns the routes that show what createSecondFormatData has stored.
func secondFormatPaths() []string {
	return []string{
		"/api/teams", "/api/teams/sales/members", "/api/links/moved/history", "/api/links?externalId=order-7",
		"/api/audit?action=link.updated", "/api/audit?actor=cleo", "/api/clicks?" + recentDays(),
		"/api/webhooks", "/api/webhooks/1/deliveries", "/api/shares", "/api/misses", "/api/links?q=nuevo+ano",
		"/api/blocked-urls", "/api/blocklists", "/api/reports", "/api/makers",
	}
}

// fetchAnswers returns the admin's responses by path, without the time of each key's last use.
func fetchAnswers(n *node, paths []string) map[string]any {
	answers := map[string]any{}
	for _, path := range paths {
		answer := decode[object](n.admin.get(path).expect(200))
		if items, isList := answer["items"].([]any); isList && len(items) == 0 {
			n.t.Errorf("%s lists nothing, so it would show nothing to be intact", path)
		}
		answers[path] = answer
	}
	for _, key := range itemsOf(answers["/api/keys"]) {
		delete(key, "lastUsedAt")
	}
	return answers
}

// itemsOf returns the items of a decoded page of a list.
func itemsOf(page any) (items []object) {
	for _, item := range page.(object)["items"].([]any) {
		items = append(items, item.(object))
	}
	return items
}

// awaitSearchIndex waits until every link is in the search index.
func awaitSearchIndex(n *node) {
	n.t.Helper()
	db := n.storage.openDB()
	eventually(n.t, "the search index is whole", func() bool {
		const count = `SELECT (SELECT count(*) FROM search_queue) + (SELECT count(*) FROM search_backfill)`
		var waiting int
		must(n.t, db.QueryRow(count).Scan(&waiting))
		return waiting == 0
	})
}
