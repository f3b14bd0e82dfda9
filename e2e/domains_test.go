package e2e

import (
	"fmt"
	"testing"

	"atajo/internal/testutil/servers"
)

type domain struct {
	Name, RootURL, NotFoundURL string
	Default                    bool
}

func TestOneCodeDiffersOnEachDomain(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	for _, name := range []string{"https://Go.Example./", "bücher.example:8443"} {
		p.writer.admin.post("/api/domains", object{"name": name}).expect(201)
	}
	const books = "xn--bcher-kva.example:8443"
	equal(t, "the domains", decode[listPage[domain]](p.ana.get("/api/domains").expect(200)).Items,
		[]domain{{Name: "sho.example", Default: true}, {Name: "go.example"}, {Name: books}})
	p.ana.create(object{"alias": "sale", "domain": "sho.example"})
	p.ana.create(object{"alias": "sale", "domain": books, "url": thirdTarget})
	l := p.ana.create(object{"alias": "sale", "domain": "GO.example", "url": otherTarget})
	equal(t, "the domain and short URL", []string{l.Domain, l.ShortURL},
		[]string{"go.example", "https://go.example/sale"})
	generated := p.ana.create(object{"domain": "go.example"}).Code
	p.ana.post("/api/links", object{"url": target, "alias": "SALE", "domain": "go.example"}).expectProblem(409)

	p.sync()
	// The keys are Host headers, and the values are the targets that /sale has there.
	for host, want := range map[string]string{
		"sho.example":           target,
		"unknown.example":       target,
		"www.go.example":        otherTarget,
		"[::1]:80":              target,
		"xn--bcher-kva.example": target,
		"go.example":            otherTarget,
		"GO.Example.":           otherTarget,
		"go.example:8080":       otherTarget,
		books:                   thirdTarget,
	} {
		p.reader.visitorAt(host).get("/sale").expectRedirect(want)
	}
	p.reader.visitorAt("go.example").get("/" + generated).expectRedirect(target)
	p.reader.visit(generated).expect(404)
	contains(t, "the preview", p.reader.visitorAt("go.example").get("/sale+").body, otherTarget)

	equal(t, "the links of go.example", p.ana.listCodes("limit=1&domain=go.example"), []string{generated, "sale"})
	equal(t, "the links of sho.example", p.ana.listCodes("domain=sho.example"), []string{"sale"})
	equal(t, "the links of an unknown domain", p.ana.listCodes("domain=unknown.example"), nil)
	p.ana.get("/api/links/sale?domain=unknown.example").expectProblem(404)
	p.ana.delete("/api/links/sale?Domain=go.example").expectProblem(422, "Domain", "takes domain")
	p.ana.delete("/api/links/sale?domain=go.example;").expectProblem(400)
	p.ana.patch("/api/links/sale?domain=go.example", object{"disabled": true}).expect(200)
	p.ana.delete("/api/links/sale?domain=" + books).expect(204)
	p.syncAndVisit("sale").expectRedirect(target)
	p.reader.visitorAt("go.example").get("/sale").expect(404)
	p.reader.visitorAt(books).get("/sale").expect(404)
}

func TestEachDomainHasItsRootAndNotFoundURL(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.writer.admin
	other := p.reader.visitorAt("go.example")
	admin.post("/api/domains", object{"name": "go.example", "rootUrl": otherTarget, "notFoundUrl": thirdTarget}).
		expect(201)
	p.ana.create(object{"alias": "off", "domain": "go.example", "disabled": true})
	p.syncAndVisit("").expectRedirect("/-/")
	p.reader.visit("unknown").expect(404)
	other.get("/").expectRedirect(otherTarget)
	for _, path := range []string{"/unknown", "/off", "/off+"} {
		other.get(path).expectRedirect(thirdTarget)
	}
	other.get("/-/healthy").expect(200)

	admin.patch("/api/domains/sho.example", object{"rootUrl": target}).expect(200)
	edited := decode[domain](admin.patch("/api/domains/go.example", object{"notFoundUrl": nil}).expect(200))
	equal(t, "the edited domain", edited, domain{Name: "go.example", RootURL: otherTarget})
	p.syncAndVisit("").expectRedirect(target)
	other.get("/unknown").expect(404)

	p.reader.visit(p.syncCode).expect(302)
	admin.awaitClicks(p.syncCode, 1)
	equal(t, "all clicks", admin.overview("").Clicks, 1)
}

func TestDomainThatWouldLoopOrClashIsRefused(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--base-url", "https://sho.example:8443")
	n.admin.post("/api/domains", object{"name": "go.example", "rootUrl": otherTarget}).expect(201)
	for _, field := range []string{"rootUrl", "notFoundUrl"} {
		for _, url := range []string{"https://sho.example:8443/x", "http://GO.example./x", "https://new.example/x"} {
			n.admin.post("/api/domains", object{"name": "new.example", field: url}).expectProblem(422, field, "loop")
		}
		n.admin.patch("/api/domains/go.example", object{field: "https://go.example/x"}).
			expectProblem(422, field, "loop")
	}
	n.admin.post("/api/domains", object{"name": "other.example"}).expectProblem(422, "go.example", "loop")
	n.admin.post("/api/links", object{"url": "https://go.example/x"}).expectProblem(422, "loop")
	for _, name := range []string{"", "*.example", "go.example/path", "two words", "a..example", "me@new.example"} {
		n.admin.post("/api/domains", object{"name": name}).expectProblem(422, "name")
	}
	// The last name has no port, so it would capture the visits to the default domain.
	for _, name := range []string{"GO.example:443", "sho.example:8443", "sho.example"} {
		n.admin.post("/api/domains", object{"name": name}).expectProblem(409, "name")
	}
	n.stop()
	for _, base := range []string{"https://go.example", "https://go.example:8443"} {
		n.launch("--base-url", base).expectFailure("--base-url", "go.example")
	}
}

func TestDomainIsDeletedOnlyWithoutLinksAndKeepsItsCodes(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.writer.admin
	sale := object{"url": target, "alias": "sale", "domain": "go.example"}
	admin.post("/api/domains", object{"name": "go.example", "rootUrl": otherTarget}).expect(201)
	p.ana.create(sale)
	admin.delete("/api/domains/go.example").expectProblem(409, "still has links")
	admin.delete("/api/domains/sho.example").expectProblem(409, "--base-url")
	p.ana.delete("/api/links/sale?domain=go.example").expect(204)
	admin.delete("/api/domains/go.example").expect(204)
	admin.delete("/api/domains/go.example").expectProblem(404)
	p.reader.admin.post("/api/links", sale).expectProblem(422, "domain")
	p.sync()
	p.reader.visitorAt("go.example").get("/" + p.syncCode).expect(404)

	addedAgain := decode[domain](admin.post("/api/domains", object{"name": "go.example"}).expect(201))
	equal(t, "the domain added again", addedAgain, domain{Name: "go.example"})
	p.writer.newMember("ben").post("/api/links", sale).expectProblem(409)
	p.ana.create(sale)
}

func TestNewDomainTakesLinksOnAnotherNodeAtOnce(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, servers.Postgres(t)).startNodes(2)
	writer := nodes[0].admin
	reader := nodes[1].admin
	for i := range 5 {
		add := func(prefix string) string {
			name := fmt.Sprint(prefix, i, ".example")
			return decode[domain](writer.post("/api/domains", object{"name": name}).expect(201)).Name
		}
		reader.create(object{"domain": add("create")})
		l := writer.create(object{"domain": add("read")})
		reader.get(linkPath(l.Code) + "?domain=" + l.Domain).expect(200)
		reader.delete("/api/domains/" + add("delete")).expect(204)
	}
}

func TestSubdomainsAndDeletedDomainsNeverReachTheDefaultDomainsLinks(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.writer.admin
	admin.patch("/api/domains/sho.example", object{"notFoundUrl": thirdTarget, "rootUrl": thirdTarget}).expect(200)
	admin.post("/api/domains", object{"name": "brand.example"}).expect(201)
	admin.create(object{"alias": "jobs"})
	p.ana.create(object{"alias": "jobs", "domain": "brand.example", "url": otherTarget})
	p.sync()
	p.reader.visitorAt("www.brand.example").get("/jobs").expectRedirect(otherTarget)
	for _, path := range []string{"/jobs", "/jobs+", "/"} {
		p.reader.visitorAt("shop.brand.example").get(path).expect(404)
	}

	p.ana.delete("/api/links/jobs?domain=brand.example").expect(204)
	admin.delete("/api/domains/brand.example").expect(204)
	p.sync()
	for _, host := range []string{"brand.example", "www.brand.example", "shop.brand.example:8080"} {
		p.reader.visitorAt(host).get("/jobs").expect(404)
	}
	p.reader.visitorAt("www.sho.example").get("/jobs").expectRedirect(target)
}
