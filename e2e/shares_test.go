package e2e

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

// share makes a share, and returns the path of its page.
func (c client) share(fields object) string {
	c.node.t.Helper()
	created := decode[struct{ URL string }](c.post("/api/shares", fields).expect(201))
	address, err := url.Parse(created.URL)
	must(c.node.t, err)
	return address.Path
}

func TestBrowserShowsAShareInItsOwnZoneAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "Asia/Tokyo")
	n := startNode(t, "--access-log")
	n.admin.create(object{"alias": "sale", "tags": []string{"spring"}})
	n.visit("sale").expectRedirect(target)
	n.admin.awaitClicks("sale", 1)
	page := n.admin.share(object{"tag": "spring"})

	tab.open("http://" + n.address + page)
	tab.awaitText(".zone", "Asia/Tokyo")
	tab.navigateBy(clickOn("7 days"))
	tab.awaitText(".zone", "Asia/Tokyo")
	tab.awaitText("#clicks", "1")
	equal(t, "the cookies", tab.eval(`document.cookie`), "")
	equal(t, "the referrer", tab.eval(`document.referrer`), "")

	n.visitor().get(page + "/more").expect(404)
	n.visitor().get(page + "?owner=admin").expect(422)
	n.visitor().get(page + ".?utm_source=mail&fbclid=1").expect(200)
	n.visitor().get(strings.Replace(page, "/-/", "/", 1)).expect(404)
	n.admin.do("DELETE", "/api/shares/1", nil).expect(204)
	n.visitor().get(page).expect(404)
	n.stop()
	log := n.stdout.String() + n.stderr.String()
	if !strings.Contains(log, "/-/shared/") || strings.Contains(log, path.Base(page)) {
		t.Errorf("the log must have the route, and not the secret:\n%s", log)
	}
}
