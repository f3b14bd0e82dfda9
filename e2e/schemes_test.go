package e2e

import "testing"

func TestTargetsOfAppsWorkWhereverAWebAddressDoes(t *testing.T) {
	t.Parallel()
	n := startNode(t, append(countryFlags(), "--allow-schemes", "mailto,tel,myapp")...)
	const app = "myapp://item/1"
	for field, body := range inEachTargetField(app) {
		n.admin.create(body)
		n.admin.post("/api/links", inEachTargetField("sms:112")[field]).expectProblem(422, field, "--allow-schemes")
		n.admin.post("/api/links", inEachTargetField("JavaScript:1")[field]).expectProblem(422, field, "never")
	}
	n.admin.shlinkCreate(object{"longUrl": app})
	n.cli("shorten", "tel:+34 600", "--alias", "call", "--forward-query").expectSuccess()
	n.cli("shorten", "sms:112").expectFailure("--allow-schemes")
	n.awaitStatus("call", 302)
	n.visit("call?fbclid=1").expectRedirect("tel:+34%20600")

	n.admin.create(object{"alias": "app", "url": target, "split": []object{variant(app, 1)}})
	n.visit("app").expectRedirect(app)
	contains(t, "the preview", n.visit("app+").expect(200).body, app)
	n.admin.awaitClicks("app", 1)
	n.admin.create(object{"alias": "secret", "url": "mailto:ana@spam.example", "password": "secret"})
	n.visitor().unlock("secret", "secret").expectSeeOther("mailto:ana@spam.example")
	n.admin.post("/api/blocked-hosts", object{"host": "spam.example"}).expect(201)
	n.admin.expectFields("secret", object{"status": "blocked"})

	browser := n.setUpAdmin()
	page := browser.open("/-/").submit("Shorten", formInput{"url": "tel:112"}).expectOK()
	equal(t, "the dashboard's link", page.text(`.destinations a[href="tel:112"]`), "tel:112")
}

func TestLinksOutliveTheirSchemeInTheFlag(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	n.launch("--allow-schemes", "tel,data").expectFailure("--allow-schemes", "data can never be allowed")
	n.start("--allow-schemes", "tel")
	rules := []object{rule("language", "de", "tel:110")}
	n.admin.create(object{"alias": "call", "url": "tel:112", "rules": rules})
	n.restart()

	n.visit("call").expectRedirect("tel:112")
	rules = append(rules, rule("language", "fr", target))
	n.admin.edit("call", object{"url": "tel:112", "title": "Call", "rules": rules})
	n.admin.expectInvalid("call", object{"url": "tel:911"}, "--allow-schemes")
	n.cli("shorten", "tel:112").expectFailure("--allow-schemes")

	export := writeTempCSV(t, n.cli("export").expectSuccess())
	contains(t, "a second import", n.cli("import", export, "--json").expectSuccess(), `"unchanged": 1`)
	runCommand(t, "import", export, "--data", t.TempDir(), "--allow-schemes", "tel").expectSuccess()
}
