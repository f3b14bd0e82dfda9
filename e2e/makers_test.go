package e2e

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
	"testing"
)

const spammerAddress = "203.0.113.77"

// addMaker makes an anonymous link, and returns its maker. The node must run with --anonymous.
func (n *node) addMaker() string {
	n.t.Helper()
	created := n.visitorFrom(spammerAddress).create(nil)
	return fmt.Sprint(n.admin.linkField(created.Code, "maker"))
}

// createOnEveryFrontEnd sends one anonymous create to each front end.
func createOnEveryFrontEnd(n *node) []response {
	c := n.visitorFrom(spammerAddress)
	return []response{
		c.post("/api/links", object{"url": target}),
		c.post("/api/links/batch", object{"links": []object{{"url": target}}}),
		c.post("/rest/v3/short-urls", object{"longUrl": target}),
		c.get("/yourls-api.php?action=shorturl&format=json&url=" + url.QueryEscape(target)),
		n.newBrowser().with("X-Forwarded-For", spammerAddress).
			request("POST", "/-/shorten", url.Values{"url": {target}}),
	}
}

func TestMakerIsKnownOnEveryFrontEndAndStoppedInOneStep(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous", "--anonymous-rate-limit", "off", "--trusted-proxies", "127.0.0.1")
	maker := n.addMaker()
	innocent := n.visitorFrom("198.51.100.9").create(nil)
	owned := n.admin.create(nil)
	for _, r := range createOnEveryFrontEnd(n) {
		equal(t, "an answer has the maker", strings.Contains(r.body, maker), false)
	}
	// Neither of these can hand one maker's link to another.
	n.visitor().post("/api/links", object{"url": target, "reuse": true}).expectProblem(403)
	n.visitor().with("Idempotency-Key", "k").post("/api/links", object{"url": target}).expectProblem(401)

	made := n.admin.listCodes("maker=" + maker)
	equal(t, "the maker's links", len(made), 6)
	equal(t, "the anonymous links", len(n.admin.listCodes("anonymous=true")), 7)
	equal(t, "the other links", n.admin.listCodes("anonymous=false"), []string{owned.Code})
	n.admin.get("/api/links?maker=").expectProblem(422, "maker")
	n.admin.post("/api/links/bulk", object{"filter": object{"maker": nil}, "delete": true}).expectProblem(422, "maker")
	tagging := object{"filter": object{"anonymous": true, "maker": maker}, "addTags": []string{"spam"}}
	contains(t, "the bulk change", n.admin.post("/api/links/bulk", tagging).expect(200).body, `"changed":6`)
	export := n.cli("export", "--maker", maker).expectSuccess()
	equal(t, "the exported links", strings.Count(export, target), 6)
	equal(t, "the export has the maker", strings.Contains(export, maker), false)

	contains(t, "the list", n.cli("makers", "list", "--since", "1h").expectSuccess(), maker+"  6")
	contains(t, "the stop", n.cli("makers", "stop", maker, "--until", "7d").expectSuccess(), "Locked 6 links.")
	n.awaitStatus(made[0], 404)
	n.visit(innocent.Code).expect(302)
	for _, r := range createOnEveryFrontEnd(n) {
		contains(t, "a refusal", r.expect(403).body, "has stopped anonymous links from your network address")
	}
	n.visitorFrom(spammerAddress).post("/api/links", object{"url": target}).expectProblem(403, "stopped")
	n.admin.with("X-Forwarded-For", spammerAddress).create(nil)
	contains(t, "a repeat", n.admin.post("/api/makers/"+maker+"/stop", nil).expect(200).body, `"refused":true`)

	n.setUpAdmin().open("/-/links/"+made[0]).follow(maker).expectText("Refused until", "6 links").
		follow("Allow…").submit("Allow the maker", formInput{"unlock": "on"}).expectText("Unlocked 6 links.")
	n.visit(made[0]).expect(302)
	equal(t, "the maker of a new link", n.addMaker(), maker)

	if n.storage.database == "" {
		equal(t, "the address is kept", bytes.Contains(n.outputAndFiles(), []byte(spammerAddress)), false)
	}
}

func TestMakerLeavesTheFilesAfterItsRetention(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous")
	maker := n.addMaker()
	n.admin.post("/api/makers/"+maker+"/stop", nil).expect(200)
	n.admin.post("/api/makers/"+maker+"/allow", nil).expect(200)
	isInFiles := func() bool { return bytes.Contains(n.outputAndFiles(), []byte(maker)) }
	equal(t, "the files have the maker", isInFiles(), true)

	n.restart("--maker-retention", "1s")
	eventually(t, "the maker has left the files", func() bool { return !isInFiles() })
	n.admin.get("/api/makers/" + maker).expectProblem(404)
}
