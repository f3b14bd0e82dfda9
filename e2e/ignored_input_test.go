package e2e

import "testing"

func TestCountryRuleNeedsASourceOfCountries(t *testing.T) {
	t.Parallel()
	n := newNode(newStorage(t))
	n.start(countryFlags()...)
	german := rule("country", "de", otherTarget)
	spanish := rule("language", "es", thirdTarget)
	code := n.admin.create(object{"rules": []object{german}}).Code

	n.restart()
	n.admin.post("/api/links", object{"url": target, "rules": []object{spanish, german}}).
		expectProblem(422, "rules[1].if.country", "--geoip", "--country-header")
	n.admin.patch(linkPath(code), object{"rules": []object{rule("country", "FR", thirdTarget)}}).
		expectProblem(422, "rules[0].if.country")
	n.cli("shorten", target, "--rules", `[{"if": {"country": ["DE"]}, "url": "`+thirdTarget+`"}]`).
		expectFailure("--rules", "--geoip")
	// An existing rule by country does not prevent other edits.
	n.admin.edit(code, object{"title": "Kept", "rules": []object{spanish, german}})
}

func TestEditOfAURLThatASplitHidesIsRefused(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"url": "https://old.example/", "split": []object{variant(otherTarget, 1)}}).Code
	n.admin.patch(linkPath(code), object{"url": thirdTarget}).expectProblem(422, "url", "split")
	n.cli("links", "edit", code, "--url", thirdTarget).expectFailure("--url", "split")
	n.admin.edit(code, object{"url": "https://old.example/", "title": "The same URL"})

	n.admin.post("/api/blocked-hosts", object{"host": "old.example"}).expect(201)
	n.admin.edit(code, object{"url": target})
	n.visit(code).expectRedirect(otherTarget)
	n.admin.edit(code, object{"url": thirdTarget, "split": nil})
	n.visit(code).expectRedirect(thirdTarget)
}
