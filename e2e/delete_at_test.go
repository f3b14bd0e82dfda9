package e2e

import (
	"testing"
	"time"
)

func TestPersonalLinkShowsItsIDInClicksAndDeletesItself(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"externalId": "customer-7", "deleteAt": hoursFromNow(1), "expiredUrl": target}).Code
	n.visit(code).expectRedirect(target)
	n.admin.awaitClicks(code, 1)
	clicks := decode[struct{ Items []struct{ ExternalID string } }](n.admin.get("/api/links/" + code + "/clicks"))
	equal(t, "the clicks", clicks.Items, []struct{ ExternalID string }{{"customer-7"}})

	n.admin.edit(code, object{"deleteAt": time.Now().Add(3 * time.Second)})
	eventually(t, "the link is deleted", func() bool { return n.admin.get("/api/links/"+code).status == 404 })
	n.awaitStatus(code, 404)
}
