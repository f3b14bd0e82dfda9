package e2e

import "testing"

func TestParameterThatARouteWouldIgnoreIsRefused(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.member("ana")
	code := n.admin.create(nil).Code
	for path, name := range map[string]string{
		"/api/stats?tag=x": "tag", "/api/links?tags=x": "tags", "/api/export?owner=ana": "owner", "/api/tags?owner=ana": "owner",
		"/api/me?user=ana": "user", linkPath(code) + "/stats?Tz=UTC": "Tz", linkPath(code) + "/qr?color=red": "color",
		"/api/links?tag=x&tag=y": "tag", "/api/stats?owner=ana&owner=admin": "owner",
	} {
		n.admin.get(path).isProblem(422, name)
	}
	n.admin.get("/api/links?tag=a;b").isProblem(400)
}

func TestCountryRuleNeedsASourceOfCountries(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	n.start(withCountries()...)
	german, spanish := rule("country", "de", elsewhere), rule("language", "es", third)
	code := n.admin.create(object{"rules": []object{german}}).Code

	n.restart()
	n.admin.post("/api/links", object{"url": target, "rules": []object{spanish, german}}).
		isProblem(422, "rules[1].if.country", "--geoip", "--country-header")
	n.admin.patch(linkPath(code), object{"rules": []object{rule("country", "FR", third)}}).isProblem(422, "rules[0].if.country")
	n.cli("shorten", target, "--rules", `[{"if": {"country": ["DE"]}, "url": "`+third+`"}]`).failsSaying("--rules", "--geoip")
	// A rule from before stands in the way of no other edit.
	n.admin.edit(code, object{"title": "Kept", "rules": []object{spanish, german}})
}

func TestEditOfAURLThatASplitHidesIsRefused(t *testing.T) {
	t.Parallel()
	n := start(t)
	code := n.admin.create(object{"url": "https://old.example/", "split": []object{side(elsewhere, 1)}}).Code
	n.admin.patch(linkPath(code), object{"url": third}).isProblem(422, "url", "split")
	n.cli("links", "edit", code, "--url", third).failsSaying("--url", "split")
	n.admin.edit(code, object{"url": "https://old.example/", "title": "The same URL"})

	n.admin.post("/api/blocked-hosts", object{"host": "old.example"}).is(201)
	n.admin.edit(code, object{"url": target})
	n.visit(code).leadsTo(elsewhere)
	n.admin.edit(code, object{"url": third, "split": nil})
	n.visit(code).leadsTo(third)
}
