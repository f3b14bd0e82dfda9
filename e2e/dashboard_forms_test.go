package e2e

import (
	"maps"
	"testing"
	"time"
)

// fields returns all of a link as the API shows it.
func (c client) fields(code string) object {
	c.node.t.Helper()
	return decode[object](c.get(linkPath(code)).is(200))
}

func (c client) expectFields(code string, want object) {
	c.node.t.Helper()
	got := c.fields(code)
	for name, value := range want {
		equal(c.node.t, name, got[name], asJSON(c.node.t, value))
	}
}

func TestFormSetsEveryOptionAndClearsItAgain(t *testing.T) {
	t.Parallel()
	n := start(t, withCountries()...)
	s := n.firstAdmin().sending("Cookie", "atajo_zone=Asia%2FTokyo")
	p := s.open("/-/").press("Add a rule", typed{
		"url": " shop.example/sale?utm_source=old&a=1#top ", "utm_source": "news letter", "utm_medium": "a&b",
		"alias": "docs/Café", "title": "Sale", "tags": "spring, mail,", "expiresAt": "2099-03-01T09:00", "startsAt": "2020-01-01T09:00",
		"maxClicks": "5", "expiredUrl": "other.example/page", "password": "secret", "forwardQuery": "on",
		"rules[0].if.country": "de, at", "rules[0].if.language": "de", "rules[0].url": "other.example/page",
		"split[0].url": elsewhere, "split[0].weight": "70", "split[1].url": third, "split[1].weight": "30",
	})
	p = p.press("Add a destination", typed{"rules[1].if.device": "mobile", "rules[1].if.system": "iOS", "rules[1].url": third})
	equal(t, "links before the form is done", n.admin.codes(""), nil)
	p = p.press("Shorten", typed{"split[2].url": target, "split[2].weight": "1"}).at("/-/")
	equal(t, "the short URL", p.text(".copyable code"), n.admin.link("docs/Café").ShortURL)

	phones := object{"if": object{"device": []string{"mobile"}, "system": []string{"iOS"}}, "url": third}
	n.admin.expectFields("docs/Café", object{
		"url": target + "?a=1&utm_source=news+letter&utm_medium=a%26b#top", "title": "Sale", "tags": []string{"spring", "mail"},
		"expiresAt": "2099-03-01T00:00:00Z", "startsAt": "2020-01-01T00:00:00Z", "maxClicks": 5, "expiredUrl": elsewhere, "forwardQuery": true,
		"rules": []object{{"if": object{"country": []string{"DE", "AT"}, "language": []string{"de"}}, "url": elsewhere}, phones},
		"split": []object{side(elsewhere, 70), side(third, 30), side(target, 1)},
	})
	n.visitor().unlock("docs/Caf%C3%A9", "secret").is(303)

	blank := typed{"url": target, "forwardQuery": "", "removePassword": "on", "disabled": "on", "locked": "on"}
	for _, name := range []string{
		"title", "tags", "expiresAt", "startsAt", "maxClicks", "expiredUrl", "rules[0].if.country", "rules[0].if.language", "rules[0].url",
		"split[0].url", "split[0].weight", "split[1].url", "split[1].weight", "split[2].url", "split[2].weight",
	} {
		blank[name] = ""
	}
	p.row("Café").follow("Edit").press("Save", blank).at("/-/links/docs%2FCaf%C3%A9").says("Saved.", "Locked")
	n.admin.expectFields("docs/Café", object{
		"url": target, "title": "", "tags": []string{}, "expiresAt": nil, "startsAt": nil, "maxClicks": nil, "expiredUrl": nil,
		"hasPassword": false, "forwardQuery": false, "disabled": true, "locked": true, "rules": []object{phones}, "split": []object{},
	})
}

func TestFormMakesPrivateAndReusedLinksAndThoseOnOtherDomains(t *testing.T) {
	t.Parallel()
	n := start(t)
	s, plain := n.firstAdmin(), n.admin.create(object{"alias": "sale"})
	n.admin.post("/api/domains", object{"name": "go.example"}).is(201)
	form := s.open("/-/")
	equal(t, "the reused link", form.press("Shorten", typed{"url": target, "reuse": "on"}).text(".copyable code"), plain.ShortURL)
	form.press("Shorten", typed{"url": target, "private": "on"}).ok()
	equal(t, "the length of a private code", len(n.admin.codes("")[0]), 22)

	p := form.press("Shorten", typed{"url": elsewhere, "alias": "sale", "domain": "go.example"})
	equal(t, "the short URL", p.text(".copyable code"), "http://go.example/sale")
	p = p.row("go.example/sale").follow("Edit").press("Save", typed{"url": third}).says("go.example/sale")
	n.visitor().with("Host", "go.example").get("/sale").leadsTo(third)
	p.press("Show", nil).says("go.example/sale").press("Delete…", nil).press("Delete the link", nil).at("/-/")
	n.visitor().with("Host", "go.example").get("/sale").is(404)
	n.visit("sale").leadsTo(target)
}

func TestFormShowsEachProblemBesideItsInputAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin()
	n.admin.create(object{"alias": "taken"})
	for _, c := range []struct {
		input, says string
		status      int
		wrong       typed
	}{
		{"url", "http://", 422, typed{"url": "javascript:alert(1)"}},
		{"url", "", 422, typed{"url": ""}},
		{"alias", "taken", 409, typed{"alias": "TAKEN"}},
		{"alias", "", 422, typed{"alias": "a b"}},
		{"tags", "control character", 422, typed{"tags": "a\tb"}},
		{"expiresAt", "in the past", 422, typed{"expiresAt": "2001-01-01T00:00"}},
		{"startsAt", "not a date", 422, typed{"startsAt": "soon"}},
		{"maxClicks", "whole number", 422, typed{"maxClicks": "many"}},
		{"maxClicks", "whole number", 422, typed{"maxClicks": "-1"}},
		{"expiredUrl", "http://", 422, typed{"expiredUrl": "nowhere"}},
		{"rules[0].if.country", "", 422, typed{"rules[0].if.country": "Germany", "rules[0].url": third}},
		{"rules[0].if.country", "", 422, typed{"rules[0].url": third}},
		{"rules[0].if.device", "mobile", 422, typed{"rules[0].if.device": "watch", "rules[0].url": third}},
		{"rules[0].url", "", 422, typed{"rules[0].if.country": "DE"}},
		{"split[1].weight", "", 422, typed{"split[0].url": third, "split[0].weight": "1", "split[1].url": elsewhere}},
	} {
		input := typed{"url": target, "title": `"Sale" <b>`, "utm_term": "shoes", "forwardQuery": "on"}
		maps.Copy(input, c.wrong)
		p := s.open("/-/").press("Shorten", input).refuses(c.status, c.input, c.says)
		for name, value := range input {
			equal(t, name+" after the problem with "+c.input, p.value(name), value)
		}
	}
	equal(t, "the links", n.admin.codes(""), []string{"taken"})

	// A blank row goes, so the problem moves up with its own.
	p := s.open("/-/links/taken/edit").press("Save", typed{"title": "New", "split[1].url": "nowhere", "split[1].weight": "1"})
	equal(t, "the title before the mend", n.admin.link("taken").Title, "")
	p.refuses(422, "split[0].url").press("Save", typed{"split[0].url": third}).at("/-/links/taken")
	n.admin.expectFields("taken", object{"title": "New", "split": []object{side(third, 1)}})
}

func TestEditFormChangesOnlyWhatWasChanged(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin().sending("Cookie", "atajo_zone=America%2FNew_York")
	n.admin.create(object{
		"alias": "sale", "url": "HTTPS://Shop.Example/a%2fb?utm_source=x&&", "tags": []string{"with, a comma"}, "password": "secret",
		"startsAt": time.Now().Add(-time.Hour), "expiresAt": "2099-03-01T12:34:56.789Z", "maxClicks": 3, "expiredUrl": third, "forwardQuery": true,
		"rules": []object{rule("language", "pt-BR", elsewhere)}, "split": []object{side(elsewhere, 2), side(third, 1)},
	})
	form := s.open("/-/links/sale/edit")
	n.admin.edit("sale", object{"maxClicks": 5})
	want := n.admin.fields("sale")
	want["title"] = "New"
	form.press("Save", typed{"title": "New"}).at("/-/links/sale")
	equal(t, "the link", n.admin.fields("sale"), want)
	n.visitor().unlock("sale", "secret").is(303)

	s.open("/-/links/sale/edit").press("Save", typed{"tags": "first, with, a comma, last"}).at("/-/links/sale")
	n.admin.expectFields("sale", object{"tags": []string{"first", "with, a comma", "last"}})
}

func TestSettingsManageKeysUsersDomainsAndBlocks(t *testing.T) {
	t.Parallel()
	n := start(t)
	s := n.firstAdmin()
	reader := n.as(s.open("/-/keys").press("Make the key", typed{"name": "Reports", "scope": "read"}).text(".copyable code"))
	reader.post("/api/links", object{"url": target}).isProblem(403)
	keys := s.open("/-/keys")
	equal(t, "the key on the next page", keys.text(".copyable"), "")
	question := keys.row("Reports").press("Revoke…", nil)
	reader.get("/api/links").is(200)
	question.press("Revoke the key", nil).at("/-/keys")
	reader.get("/api/links").isProblem(401)

	users := s.open("/-/users").press("Add the user", typed{"name": "ADMIN", "role": "admin"}).refuses(409, "name", "already")
	users.row("admin").press("Make a member", nil).has(409).says("last admin")
	users.press("Add the user", typed{"name": "a/b c"}).says("Send this link to a/b c")
	users = s.open("/-/users").row("a/b c").press("Make a member", nil).at("/-/users")
	equal(t, "the user", decode[user](n.admin.get("/api/users/a%2Fb%20c").is(200)), user{"a/b c", "member"})
	users.row("a/b c").press("Delete…", nil).press("Delete the user", nil).at("/-/users")
	n.admin.get("/api/users/a%2Fb%20c").isProblem(404)

	other := n.visitor().with("Host", "go.example")
	p := s.open("/-/domains").press("Add the domain", typed{"name": "go example"}).refuses(422, "name")
	p = p.press("Add the domain", typed{"name": "go.example"}).row("go.example").follow("Edit")
	p = p.press("Save", typed{"rootUrl": "other.example/page", "notFoundUrl": "nowhere"}).refuses(422, "notFoundUrl")
	p = p.press("Save", typed{"notFoundUrl": third}).at("/-/domains")
	other.get("/").leadsTo(elsewhere)
	other.get("/unknown").leadsTo(third)
	p.row("go.example").follow("Edit").press("Delete…", nil).press("Delete the domain", nil).at("/-/domains")
	other.get("/unknown").is(404)

	code := n.admin.create(nil).Code
	p = s.open("/-/blocked-hosts").says("Nothing is blocked").press("Block it", typed{"host": "a b"}).refuses(422, "host")
	p = p.press("Block it", typed{"host": "shop.example"})
	n.visit(code).is(404)
	p.row("shop.example").press("Unblock", nil).says("Nothing is blocked")
	n.visit(code).leadsTo(target)
}
