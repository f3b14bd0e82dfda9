package e2e

import (
	"maps"
	"testing"
	"time"
)

func TestFormSetsEveryOptionAndClearsItAgain(t *testing.T) {
	t.Parallel()
	n := startNode(t, countryFlags()...)
	browser := n.setUpAdmin().with("Cookie", "atajo_zone=Asia%2FTokyo")
	page := browser.open("/-/").submit("Add a rule", formInput{
		"url":                  " shop.example/sale?utm_source=old&a=1#top ",
		"utm_source":           "news letter",
		"utm_medium":           "a&b",
		"alias":                "docs/Café",
		"title":                "Sale",
		"tags":                 "spring, mail,",
		"expiresAt":            "2099-03-01T09:00",
		"startsAt":             "2020-01-01T09:00",
		"maxClicks":            "5",
		"expiredUrl":           "other.example/page",
		"password":             "secret",
		"forwardQuery":         "on",
		"rules[0].if.country":  "de, at",
		"rules[0].if.language": "de",
		"rules[0].url":         "other.example/page",
		"split[0].url":         otherTarget,
		"split[0].weight":      "70",
		"split[1].url":         thirdTarget,
		"split[1].weight":      "30",
	})
	page = page.submit("Add a destination", formInput{
		"rules[1].if.device": "mobile",
		"rules[1].if.system": "iOS",
		"rules[1].url":       thirdTarget,
	})
	equal(t, "links before the form is done", n.admin.listCodes(""), nil)
	page = page.submit("Shorten", formInput{"split[2].url": target, "split[2].weight": "1"}).expectPath("/-/")
	equal(t, "the short URL", page.text(".copyable code"), n.admin.getLink("docs/Café").ShortURL)

	phones := object{"if": object{"device": []string{"mobile"}, "system": []string{"iOS"}}, "url": thirdTarget}
	n.admin.expectFields("docs/Café", object{
		"url":          target + "?a=1&utm_source=news+letter&utm_medium=a%26b#top",
		"title":        "Sale",
		"tags":         []string{"spring", "mail"},
		"expiresAt":    "2099-03-01T00:00:00Z",
		"startsAt":     "2020-01-01T00:00:00Z",
		"maxClicks":    5,
		"expiredUrl":   otherTarget,
		"forwardQuery": true,
		"rules": []object{
			{"if": object{"country": []string{"DE", "AT"}, "language": []string{"de"}}, "url": otherTarget},
			phones,
		},
		"split": []object{variant(otherTarget, 70), variant(thirdTarget, 30), variant(target, 1)},
	})
	n.visitor().unlock("docs/Caf%C3%A9", "secret").expect(303)

	blank := formInput{"url": target, "forwardQuery": "", "removePassword": "on", "disabled": "on", "locked": "on"}
	for _, name := range []string{
		"title", "tags", "expiresAt", "startsAt", "maxClicks", "expiredUrl", "rules[0].if.country",
		"rules[0].if.language", "rules[0].url", "split[0].url", "split[0].weight", "split[1].url",
		"split[1].weight", "split[2].url", "split[2].weight",
	} {
		blank[name] = ""
	}
	page.row("Café").follow("Edit").submit("Save", blank).expectPath("/-/links/docs%2FCaf%C3%A9").
		expectText("Saved.", "Locked")
	n.admin.expectFields("docs/Café", object{
		"url":          target,
		"title":        "",
		"tags":         []string{},
		"expiresAt":    nil,
		"startsAt":     nil,
		"maxClicks":    nil,
		"expiredUrl":   nil,
		"hasPassword":  false,
		"forwardQuery": false,
		"disabled":     true,
		"locked":       true,
		"rules":        []object{phones},
		"split":        []object{},
	})
}

func TestFormMakesPrivateAndReusedLinksAndThoseOnOtherDomains(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	plain := n.admin.create(object{"alias": "sale"})
	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	form := browser.open("/-/")
	reused := form.submit("Shorten", formInput{"url": target, "reuse": "on"})
	equal(t, "the reused link", reused.text(".copyable code"), plain.ShortURL)
	form.submit("Shorten", formInput{"url": target, "private": "on"}).expectOK()
	equal(t, "the length of a private code", len(n.admin.listCodes("")[0]), 22)

	page := form.submit("Shorten", formInput{"url": otherTarget, "alias": "sale", "domain": "go.example"})
	equal(t, "the short URL", page.text(".copyable code"), "http://go.example/sale")
	page = page.row("go.example/sale").follow("Edit").submit("Save", formInput{"url": thirdTarget}).
		expectText("go.example/sale")
	n.visitorAt("go.example").get("/sale").expectRedirect(thirdTarget)
	page.submit("Show", nil).expectText("go.example/sale").submit("Delete…", nil).submit("Delete the link", nil).
		expectPath("/-/")
	n.visitorAt("go.example").get("/sale").expect(404)
	n.visit("sale").expectRedirect(target)
}

func TestFormShowsEachProblemBesideItsInputAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	n.admin.create(object{"alias": "taken"})
	for _, c := range []struct {
		input, says string
		status      int
		wrong       formInput
	}{
		{"url", "http://", 422, formInput{"url": "javascript:alert(1)"}},
		{"url", "", 422, formInput{"url": ""}},
		{"alias", "taken", 409, formInput{"alias": "TAKEN"}},
		{"alias", "", 422, formInput{"alias": "a b"}},
		{"tags", "control character", 422, formInput{"tags": "a\tb"}},
		{"expiresAt", "in the past", 422, formInput{"expiresAt": "2001-01-01T00:00"}},
		{"startsAt", "not a date", 422, formInput{"startsAt": "soon"}},
		{"maxClicks", "whole number", 422, formInput{"maxClicks": "many"}},
		{"maxClicks", "whole number", 422, formInput{"maxClicks": "-1"}},
		{"expiredUrl", "http://", 422, formInput{"expiredUrl": "nowhere"}},
		{"rules[0].if.country", "", 422, formInput{"rules[0].if.country": "Germany", "rules[0].url": thirdTarget}},
		{"rules[0].if.country", "", 422, formInput{"rules[0].url": thirdTarget}},
		{"rules[0].if.device", "mobile", 422, formInput{"rules[0].if.device": "watch", "rules[0].url": thirdTarget}},
		{"rules[0].url", "", 422, formInput{"rules[0].if.country": "DE"}},
		{
			"split[1].weight", "", 422,
			formInput{"split[0].url": thirdTarget, "split[0].weight": "1", "split[1].url": otherTarget},
		},
	} {
		input := formInput{"url": target, "title": `"Sale" <b>`, "utm_term": "shoes", "forwardQuery": "on"}
		maps.Copy(input, c.wrong)
		page := browser.open("/-/").submit("Shorten", input).expectFieldError(c.status, c.input, c.says)
		for name, value := range input {
			equal(t, name+" after the problem with "+c.input, page.inputValue(name), value)
		}
	}
	equal(t, "the links", n.admin.listCodes(""), []string{"taken"})

	// The form drops the blank first row, so the error is shown on the row's new index.
	page := browser.open("/-/links/taken/edit").
		submit("Save", formInput{"title": "New", "split[1].url": "nowhere", "split[1].weight": "1"})
	equal(t, "the title before the correction", n.admin.getLink("taken").Title, "")
	page.expectFieldError(422, "split[0].url").submit("Save", formInput{"split[0].url": thirdTarget}).
		expectPath("/-/links/taken")
	n.admin.expectFields("taken", object{"title": "New", "split": []object{variant(thirdTarget, 1)}})
}

func TestEditFormChangesOnlyWhatWasChanged(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin().with("Cookie", "atajo_zone=America%2FNew_York")
	n.admin.create(object{
		"alias":        "sale",
		"url":          "HTTPS://Shop.Example/a%2fb?utm_source=x&&",
		"tags":         []string{"with, a comma"},
		"password":     "secret",
		"startsAt":     time.Now().Add(-time.Hour),
		"expiresAt":    "2099-03-01T12:34:56.789Z",
		"maxClicks":    3,
		"expiredUrl":   thirdTarget,
		"forwardQuery": true,
		"rules":        []object{rule("language", "pt-BR", otherTarget)},
		"split":        []object{variant(otherTarget, 2), variant(thirdTarget, 1)},
	})
	form := browser.open("/-/links/sale/edit")
	n.admin.edit("sale", object{"maxClicks": 5})
	want := n.admin.linkFields("sale")
	want["title"] = "New"
	form.submit("Save", formInput{"title": "New"}).expectPath("/-/links/sale")
	equal(t, "the link", n.admin.linkFields("sale"), want)
	n.visitor().unlock("sale", "secret").expect(303)

	browser.open("/-/links/sale/edit").submit("Save", formInput{"tags": "first, with, a comma, last"}).
		expectPath("/-/links/sale")
	n.admin.expectFields("sale", object{"tags": []string{"first", "with, a comma", "last"}})
}

func TestSettingsManageKeysUsersDomainsAndBlocks(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	created := browser.open("/-/keys").submit("Make the key", formInput{"name": "Reports", "scope": "read"})
	reader := n.withKey(created.text(".copyable code"))
	reader.post("/api/links", object{"url": target}).expectProblem(403)
	keys := browser.open("/-/keys")
	equal(t, "the key on the next page", keys.text(".copyable"), "")
	confirmation := keys.row("Reports").submit("Revoke…", nil)
	reader.get("/api/links").expect(200)
	confirmation.submit("Revoke the key", nil).expectPath("/-/keys")
	reader.get("/api/links").expectProblem(401)

	users := browser.open("/-/users").submit("Add the user", formInput{"name": "ADMIN", "role": "admin"}).
		expectFieldError(409, "name", "already")
	users.row("admin").submit("Make a member", nil).expect(409).expectText("last admin")
	users.submit("Add the user", formInput{"name": "a/b c"}).expectText("Send this link to a/b c")
	users = browser.open("/-/users").row("a/b c").submit("Make a member", nil).expectPath("/-/users")
	equal(t, "the user", decode[user](n.admin.get("/api/users/a%2Fb%20c").expect(200)), user{"a/b c", "member"})
	users.row("a/b c").submit("Delete…", nil).submit("Delete the user", nil).expectPath("/-/users")
	n.admin.get("/api/users/a%2Fb%20c").expectProblem(404)

	other := n.visitorAt("go.example")
	page := browser.open("/-/domains").submit("Add the domain", formInput{"name": "go example"}).
		expectFieldError(422, "name")
	page = page.submit("Add the domain", formInput{"name": "go.example"}).row("go.example").follow("Edit")
	page = page.submit("Save", formInput{"rootUrl": "other.example/page", "notFoundUrl": "nowhere"}).
		expectFieldError(422, "notFoundUrl")
	page = page.submit("Save", formInput{"notFoundUrl": thirdTarget}).expectPath("/-/domains")
	other.get("/").expectRedirect(otherTarget)
	other.get("/unknown").expectRedirect(thirdTarget)
	page.row("go.example").follow("Edit").submit("Delete…", nil).submit("Delete the domain", nil).
		expectPath("/-/domains")
	other.get("/unknown").expect(404)

	code := n.admin.create(nil).Code
	page = browser.open("/-/blocked-hosts").expectText("Nothing is blocked").
		submit("Block it", formInput{"host": "a b"}).expectFieldError(422, "host")
	page = page.submit("Block it", formInput{"host": "shop.example"})
	n.visit(code).expect(404)
	page.row("shop.example").submit("Unblock", nil).expectText("Nothing is blocked")
	n.visit(code).expectRedirect(target)
}
