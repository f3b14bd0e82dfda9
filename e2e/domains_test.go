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

func (n *node) at(host string) client { return n.visitor().with("Host", host) }

func TestOneCodeDiffersOnEachDomain(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	for _, name := range []string{"https://Go.Example./", "bücher.example:8443"} {
		p.near.admin.post("/api/domains", object{"name": name}).is(201)
	}
	const books = "xn--bcher-kva.example:8443"
	equal(t, "the domains", decode[page[domain]](p.ana.get("/api/domains").is(200)).Items,
		[]domain{{Name: "sho.example", Default: true}, {Name: "go.example"}, {Name: books}})
	p.ana.create(object{"alias": "sale", "domain": "sho.example"})
	p.ana.create(object{"alias": "sale", "domain": books, "url": third})
	l := p.ana.create(object{"alias": "sale", "domain": "GO.example", "url": elsewhere})
	equal(t, "the domain and short URL", []string{l.Domain, l.ShortURL}, []string{"go.example", "https://go.example/sale"})
	generated := p.ana.create(object{"domain": "go.example"}).Code
	p.ana.post("/api/links", object{"url": target, "alias": "SALE", "domain": "go.example"}).isProblem(409)

	p.settle()
	for host, want := range map[string]string{
		"sho.example": target, "unknown.example": target, "www.go.example": elsewhere, "[::1]:80": target, "xn--bcher-kva.example": target,
		"go.example": elsewhere, "GO.Example.": elsewhere, "go.example:8080": elsewhere, books: third,
	} {
		p.far.at(host).get("/sale").leadsTo(want)
	}
	p.far.at("go.example").get("/" + generated).leadsTo(target)
	p.far.visit(generated).is(404)
	contains(t, "the preview", p.far.at("go.example").get("/sale+").body, elsewhere)

	equal(t, "the links of go.example", p.ana.codes("limit=1&domain=go.example"), []string{generated, "sale"})
	equal(t, "the links of sho.example", p.ana.codes("domain=sho.example"), []string{"sale"})
	equal(t, "the links of an unknown domain", p.ana.codes("domain=unknown.example"), nil)
	p.ana.get("/api/links/sale?domain=unknown.example").isProblem(404)
	p.ana.delete("/api/links/sale?Domain=go.example").isProblem(422, "Domain", "takes domain")
	p.ana.delete("/api/links/sale?domain=go.example;").isProblem(400)
	p.ana.patch("/api/links/sale?domain=go.example", object{"disabled": true}).is(200)
	p.ana.delete("/api/links/sale?domain=" + books).is(204)
	p.visit("sale").leadsTo(target)
	p.far.at("go.example").get("/sale").is(404)
	p.far.at(books).get("/sale").is(404)
}

func TestEachDomainHasItsRootAndNotFoundURL(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin, other := p.near.admin, p.far.at("go.example")
	admin.post("/api/domains", object{"name": "go.example", "rootUrl": elsewhere, "notFoundUrl": third}).is(201)
	p.ana.create(object{"alias": "off", "domain": "go.example", "disabled": true})
	p.visit("").leadsTo("/-/")
	p.far.visit("unknown").is(404)
	other.get("/").leadsTo(elsewhere)
	for _, path := range []string{"/unknown", "/off", "/off+"} {
		other.get(path).leadsTo(third)
	}
	other.get("/-/healthy").is(200)

	admin.patch("/api/domains/sho.example", object{"rootUrl": target}).is(200)
	equal(t, "the edited domain", decode[domain](admin.patch("/api/domains/go.example", object{"notFoundUrl": nil}).is(200)),
		domain{Name: "go.example", RootURL: elsewhere})
	p.visit("").leadsTo(target)
	other.get("/unknown").is(404)

	p.far.visit(p.marker).is(302)
	admin.awaitClicks(p.marker, 1)
	equal(t, "all clicks", admin.overview("").Clicks, 1)
}

func TestDomainThatWouldLoopOrClashIsRefused(t *testing.T) {
	t.Parallel()
	n := start(t, "--base-url", "https://sho.example:8443")
	n.admin.post("/api/domains", object{"name": "go.example", "rootUrl": elsewhere}).is(201)
	for _, field := range []string{"rootUrl", "notFoundUrl"} {
		for _, url := range []string{"https://sho.example:8443/x", "http://GO.example./x", "https://new.example/x"} {
			n.admin.post("/api/domains", object{"name": "new.example", field: url}).isProblem(422, field, "loop")
		}
		n.admin.patch("/api/domains/go.example", object{field: "https://go.example/x"}).isProblem(422, field, "loop")
	}
	n.admin.post("/api/domains", object{"name": "other.example"}).isProblem(422, "go.example", "loop")
	n.admin.post("/api/links", object{"url": "https://go.example/x"}).isProblem(422, "loop")
	for _, name := range []string{"", "*.example", "go.example/path", "two words", "a..example", "me@new.example"} {
		n.admin.post("/api/domains", object{"name": name}).isProblem(422, "name")
	}
	// The last has no port, so it would take the visits to the default domain.
	for _, name := range []string{"GO.example:443", "sho.example:8443", "sho.example"} {
		n.admin.post("/api/domains", object{"name": name}).isProblem(409, "name")
	}
	n.stop()
	for _, base := range []string{"https://go.example", "https://go.example:8443"} {
		n.launch("--base-url", base).failsSaying("--base-url", "go.example")
	}
}

func TestDomainIsDeletedOnlyWithoutLinksAndKeepsItsCodes(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin, sale := p.near.admin, object{"url": target, "alias": "sale", "domain": "go.example"}
	admin.post("/api/domains", object{"name": "go.example", "rootUrl": elsewhere}).is(201)
	p.ana.create(sale)
	admin.delete("/api/domains/go.example").isProblem(409, "still has links")
	admin.delete("/api/domains/sho.example").isProblem(409, "--base-url")
	p.ana.delete("/api/links/sale?domain=go.example").is(204)
	admin.delete("/api/domains/go.example").is(204)
	admin.delete("/api/domains/go.example").isProblem(404)
	p.far.admin.post("/api/links", sale).isProblem(422, "domain")
	p.settle()
	p.far.at("go.example").get("/" + p.marker).is(404)

	equal(t, "the domain added again", decode[domain](admin.post("/api/domains", object{"name": "go.example"}).is(201)), domain{Name: "go.example"})
	p.near.member("ben").post("/api/links", sale).isProblem(409)
	p.ana.create(sale)
}

func TestNewDomainTakesLinksOnAnotherNodeAtOnce(t *testing.T) {
	t.Parallel()
	nodes := newCluster(t, servers.Postgres(t)).startTogether(2)
	near, far := nodes[0].admin, nodes[1].admin
	for i := range 5 {
		add := func(prefix string) string {
			return decode[domain](near.post("/api/domains", object{"name": fmt.Sprint(prefix, i, ".example")}).is(201)).Name
		}
		far.create(object{"domain": add("create")})
		l := near.create(object{"domain": add("read")})
		far.get(linkPath(l.Code) + "?domain=" + l.Domain).is(200)
		far.delete("/api/domains/" + add("delete")).is(204)
	}
}

func TestSubdomainsAndDeletedDomainsNeverReachTheDefaultDomainsLinks(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.near.admin
	admin.patch("/api/domains/sho.example", object{"notFoundUrl": third, "rootUrl": third}).is(200)
	admin.post("/api/domains", object{"name": "brand.example"}).is(201)
	admin.create(object{"alias": "jobs"})
	p.ana.create(object{"alias": "jobs", "domain": "brand.example", "url": elsewhere})
	p.settle()
	p.far.at("www.brand.example").get("/jobs").leadsTo(elsewhere)
	for _, path := range []string{"/jobs", "/jobs+", "/"} {
		p.far.at("shop.brand.example").get(path).is(404)
	}

	p.ana.delete("/api/links/jobs?domain=brand.example").is(204)
	admin.delete("/api/domains/brand.example").is(204)
	p.settle()
	for _, host := range []string{"brand.example", "www.brand.example", "shop.brand.example:8080"} {
		p.far.at(host).get("/jobs").is(404)
	}
	p.far.at("www.sho.example").get("/jobs").leadsTo(target)
}
