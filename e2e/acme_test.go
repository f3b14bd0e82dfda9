package e2e

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"atajo/internal/service/certificates"
	"atajo/internal/testutil/acmetest"
	"atajo/internal/testutil/servers"
)

func TestNodesShareOneOrderAndOutliveTheAuthorityAndTheDatabase(t *testing.T) {
	t.Parallel()
	authority := acmetest.Start(t, longLifetime)
	database := servers.OwnPostgres(t)
	c := newCluster(t, database.URL, acmeFlags(authority)...)

	// The first node orders with no visit, and its challenge reaches only the second.
	first := c.start("--log-format", "json")
	eventually(t, "the first node has ordered", func() bool { return len(authority.Orders()) > 0 })
	second := c.start()
	authority.RouteTo(second.address, second.httpsAddress())
	first.awaitCertificate("sho.example", certificates.StateValid)

	first.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	first.admin.create(object{"alias": "wiki", "domain": "go.example"})
	first.awaitCertificate("go.example", certificates.StateValid)
	visitEach := func() {
		for _, n := range []*node{first, second} {
			n.overHTTPS("go.example", authority.Roots).visit("wiki").expectRedirect(target)
			n.overHTTPS("sho.example", authority.Roots).visitor().get("/-/healthy").expect(200)
		}
	}
	visitEach()
	equal(t, "both nodes have one certificate", first.leafFor("go.example").Equal(second.leafFor("go.example")), true)

	// Each of many handshakes for a www. waits for the same order.
	var handshakes sync.WaitGroup
	for _, n := range slices.Repeat([]*node{first, second}, 10) {
		handshakes.Go(func() { n.leafFor("www.go.example") })
	}
	handshakes.Wait()
	second.overHTTPS("www.go.example", authority.Roots).visit("wiki").expectRedirect(target)
	eventually(t, "the first node has the www.", func() bool { return first.leafFor("www.go.example") != nil })
	equal(t, "the orders", authority.Orders(), []string{"go.example", "sho.example", "www.go.example"})
	equal(t, "the accounts", authority.Accounts(), 1)

	authority.SetDown(true)
	must(t, database.Hang())
	visitEach()
	must(t, database.Resume())
}

func TestDomainAddedInTheDashboardServesALinkOverHTTPS(t *testing.T) {
	t.Parallel()
	authority := acmetest.Start(t, longLifetime)
	n := startNode(t, acmeFlags(authority)...)
	authority.RouteTo(n.address, n.httpsAddress())
	n.awaitCertificate("sho.example", certificates.StateValid)

	browser := n.overHTTPS("sho.example", authority.Roots).setUpAdmin()
	for _, name := range []string{"go", "go.example", "go.example:8443"} {
		browser.open("/-/domains").submit("Add the domain", formInput{"name": name}).expectOK()
	}
	n.admin.create(object{"alias": "wiki", "domain": "go.example"})
	n.awaitCertificate("go.example:8443", certificates.StateValid)
	n.awaitCertificate("go", certificates.StateUnsupported)
	n.overHTTPS("go.example", authority.Roots).visit("wiki").expectRedirect(target)
	equal(t, "more than 89 days are left", n.metric(expiryMetric("go.example")) > 89*24*60*60, true)

	for _, name := range []string{"foreign.example", "www.foreign.example", "sub.go.example", "go", "www.go"} {
		equal(t, "the certificate for "+name, n.leafFor(name), nil)
	}
	n.visitorAt("go.example").get("/.well-known/acme-challenge/none").expect(404)
	equal(t, "a foreign name in the log", n.findInOutput(`(foreign)`), "")
	for what, text := range map[string]string{
		"the export":    n.cli("export").expectSuccess(),
		"the audit log": n.admin.get("/api/audit").expect(200).body,
		"the log":       n.stderr.String(),
	} {
		equal(t, "a key in "+what, strings.Contains(text, "PRIVATE KEY"), false)
	}

	// A restart needs no authority.
	authority.SetDown(true)
	n.restart()
	n.overHTTPS("go.example", authority.Roots).visit("wiki").expectRedirect(target)
	equal(t, "the orders", authority.Orders(), []string{"go.example", "sho.example"})

	// The certificate stays until the last domain with its name is deleted.
	n.admin.delete("/api/links/wiki?domain=go.example").expect(204)
	n.admin.delete("/api/domains/go.example").expect(204)
	equal(t, "the other port has its certificate", n.leafFor("go.example") != nil, true)
	n.admin.delete("/api/domains/go.example:8443").expect(204)
	equal(t, "the certificate of a deleted domain", n.leafFor("go.example"), nil)
	var keys int
	must(t, n.storage.openDB().QueryRow(`SELECT count(*) FROM certificates WHERE private_key <> ''`).Scan(&keys))
	equal(t, "the stored keys", keys, 1)
}

func TestEitherChallengeIsEnoughAndAWrongRecordIsShownWithItsMend(t *testing.T) {
	t.Parallel()
	authority := acmetest.Start(t, longLifetime)
	n := startNode(t, acmeFlags(authority)...)
	authority.RouteTo(n.address, "")
	n.awaitCertificate("sho.example", certificates.StateValid)

	name := strings.ToLower(rand.Text()) + ".example"
	mendRecord := authority.Misdirect(name)
	n.admin.post("/api/domains", object{"name": name}).expect(201)
	status := n.awaitCertificate(name, certificates.StateFailed)
	contains(t, "the mend", status.Mend, "A and AAAA record of "+name)
	equal(t, "the backoff", status.NextAttemptAt.Sub(status.LastAttemptAt) >= 5*time.Minute, true)

	// Neither a restart nor handshakes cut the backoff short.
	orders := authority.Orders()
	n.restart()
	for range 5 {
		equal(t, "the certificate", n.leafFor(name), nil)
	}
	authority.RouteTo("", n.httpsAddress())
	n.admin.post("/api/domains", object{"name": "later.example"}).expect(201)
	n.awaitCertificate("later.example", certificates.StateValid)
	isLater := func(name string) bool { return name == "later.example" }
	equal(t, "the other orders", slices.DeleteFunc(authority.Orders(), isLater), orders)

	mendRecord()
	n.retryCertificate(name)
	equal(t, "the problem", n.awaitCertificate(name, certificates.StateValid).Problem, "")
}

func TestCertificateIsRenewedForAllNodesOrReportedAsExpired(t *testing.T) {
	t.Parallel()
	authority := acmetest.Start(t, 8*time.Second)
	nodes := newCluster(t, servers.Postgres(t), acmeFlags(authority)...).startNodes(2)
	authority.RouteTo(nodes[0].address, nodes[0].httpsAddress())
	eventually(t, "there is a certificate", func() bool { return nodes[0].leafFor("sho.example") != nil })
	original := nodes[0].leafFor("sho.example")
	for _, n := range nodes {
		eventually(t, "the node has a newer certificate", func() bool {
			leaf := n.leafFor("sho.example")
			return leaf != nil && leaf.NotAfter.After(original.NotAfter)
		})
	}

	authority.SetDown(true)
	var status certificates.Status
	eventually(t, "the renewal has failed", func() bool {
		status = nodes[1].awaitCertificate("sho.example", certificates.StateExpired)
		return status.LastError != ""
	})
	contains(t, "the problem", status.Problem, "out of reach")
	equal(t, "the time left is negative", nodes[1].metric(expiryMetric("sho.example")) < 0, true)
}

func TestNodeWithoutHTTPSAnswersTheChallengeOfAnother(t *testing.T) {
	t.Parallel()
	authority := acmetest.Start(t, longLifetime)
	c := newCluster(t, servers.Postgres(t))
	secure := c.start(acmeFlags(authority)...)
	plain := c.start()
	authority.RouteTo(plain.address, "")
	plain.awaitCertificate("sho.example", certificates.StateValid)
	secure.overHTTPS("sho.example", authority.Roots).visitor().get("/-/healthy").expect(200)
}
