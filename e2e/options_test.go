package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestEachOptionIsSetEditedAndCleared(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	german := p.reader.visitor().with("X-Country", "DE")
	// A state is a value of the option, and its effect.
	type state struct {
		send     any // The value in the request.
		shown    any // The value that the API then shows.
		status   int // The response to a visit.
		location string
	}
	// same returns a state whose value is shown as it was sent.
	same := func(value any, status int, location string) state { return state{value, value, status, location} }
	for _, option := range []struct {
		name, shownAs string
		extraEdit     object  // An edit to make after the create.
		states        []state // The link is created with the first, and edited to each of the rest.
	}{
		{"startsAt", "startsAt", nil, []state{
			same(hoursFromNow(1), 404, ""),
			same(hoursFromNow(-1), 302, target),
			same(hoursFromNow(2), 404, ""),
			same(nil, 302, target),
		}},
		{"maxClicks", "clicksLeft", nil, []state{
			{1, 1, 302, target},
			{1, 0, 404, ""},
			{3, 2, 302, target},
			{1, 0, 404, ""},
			same(nil, 302, target),
			{1, 1, 302, target},
		}},
		{"expiredUrl", "expiredUrl", object{"expiresAt": hoursFromNow(-1)}, []state{
			same(otherTarget, 302, otherTarget),
			same(thirdTarget, 302, thirdTarget),
			same(nil, 404, ""),
		}},
		{"password", "hasPassword", nil, []state{
			{"first", true, 200, ""},
			{"second", true, 200, ""},
			{nil, false, 302, target},
		}},
		{"forwardQuery", "forwardQuery", nil, []state{
			same(true, 302, target+"?a=1"),
			same(false, 302, target),
			same(true, 302, target+"?a=1"),
			{nil, false, 302, target},
		}},
		{"redirectStatus", "redirectStatus", nil, []state{
			same(301, 301, target),
			same(308, 308, target),
			same(302, 302, target),
			same(307, 307, target),
			{nil, 302, 302, target},
		}},
		{"rules", "rules", nil, []state{
			{
				[]object{rule("country", "de", otherTarget)}, []object{rule("country", "DE", otherTarget)}, 302,
				otherTarget,
			},
			same([]object{}, 302, target),
			same([]object{rule("country", "FR", otherTarget), rule("country", "DE", thirdTarget)}, 302, thirdTarget),
			{nil, []object{}, 302, target},
		}},
		{"split", "split", nil, []state{
			same([]object{variant(otherTarget, 1)}, 302, otherTarget),
			same([]object{variant(thirdTarget, 5)}, 302, thirdTarget),
			{nil, []object{}, 302, target},
		}},
	} {
		code := p.ana.create(object{"alias": option.name, option.name: option.states[0].send}).Code
		if option.extraEdit != nil {
			p.ana.edit(code, option.extraEdit)
		}
		for i, s := range option.states {
			if i > 0 {
				p.ana.edit(code, object{option.name: s.send})
			}
			p.ana.edit(code, object{"title": "An edit of another field keeps the option"})
			equal(t, option.shownAs, p.ana.linkField(code, option.shownAs), asJSON(t, s.shown))
			p.sync()
			visit := german.get("/" + code + "?a=1").expect(s.status)
			equal(t, option.name+": Location", visit.header.Get("Location"), s.location)
		}
	}
}

func TestOptionsAreAcceptedUpToTheirLimits(t *testing.T) {
	t.Parallel()
	n := startNode(t, countryFlags()...)
	code := n.admin.create(nil).Code
	for field, c := range map[string]struct {
		limit int
		with  func(size int) object
	}{
		"maxClicks": {1_000_000_000_000, func(size int) object { return object{"maxClicks": size} }},
		"password":  {256, func(size int) object { return object{"password": strings.Repeat("ñ", size)} }},
		"expiredUrl": {32768, func(size int) object {
			return object{"expiredUrl": target + strings.Repeat("a", size-len(target))}
		}},
		"rules": {50, func(size int) object {
			return object{"rules": slices.Repeat([]object{rule("device", "mobile", target)}, size)}
		}},
		"rules[0].if.country": {250, func(size int) object {
			countries := slices.Repeat([]string{"DE"}, size)
			return object{"rules": []object{{"if": object{"country": countries}, "url": target}}}
		}},
		"split": {20, func(size int) object {
			return object{"split": slices.Repeat([]object{variant(target, 1)}, size)}
		}},
		"split[0].weight": {1_000_000, func(size int) object {
			return object{"split": []object{variant(target, size)}}
		}},
	} {
		n.admin.create(c.with(c.limit))
		n.admin.edit(code, c.with(c.limit))
		n.admin.expectInvalid(code, c.with(c.limit+1), field+":", strconv.Itoa(c.limit))
	}
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--base-url", "https://sho.example")
	code := n.admin.create(nil).Code
	before := n.admin.get(linkPath(code)).body
	rules := func(r any) object { return object{"rules": []any{r}} }
	for _, c := range []struct {
		fields      object
		field, hint string
	}{
		{object{"startsAt": "tomorrow"}, "startsAt", "RFC 3339"},
		{object{"startsAt": hoursFromNow(2), "expiresAt": hoursFromNow(1)}, "startsAt", "never work"},
		{object{"maxClicks": 0}, "maxClicks", "from 1"},
		{object{"maxClicks": -1}, "maxClicks", "from 1"},
		{object{"maxClicks": 1.5}, "maxClicks", "whole number"},
		{object{"maxClicks": "10"}, "maxClicks", "whole number"},
		{object{"maxClick": 10}, "maxClick", "spelling"},
		{object{"password": ""}, "password", "null"},
		{object{"password": "two\nlines"}, "password", "line break"},
		{object{"redirectStatus": 303}, "redirectStatus", "301, 302, 307 or 308"},
		{object{"redirectStatus": 0}, "redirectStatus", "301, 302, 307 or 308"},
		{object{"forwardQuery": "yes"}, "forwardQuery", "true or false"},
		{object{"rules": rule("country", "DE", target)}, "rules", "an array"},
		{rules(nil), "rules[0].if", "no condition"},
		{rules(object{"if": object{"country": []string{}}, "url": target}), "rules[0].if", "no condition"},
		{rules(object{"if": object{"country": []string{"DE"}}}), "rules[0].url", "empty"},
		{rules(object{"if": object{"country": "DE"}, "url": target}), "country", "an array"},
		{
			rules(object{"if": object{"device": []string{"mobile"}, "contry": []string{"DE"}}, "url": target}),
			"contry", "spelling",
		},
		{rules(object{"when": object{"country": []string{"DE"}}, "url": target}), "when", "spelling"},
		{rules(rule("country", "UK", target)), "rules[0].if.country", "GB"},
		{rules(rule("country", "Germany", target)), "rules[0].if.country", "two letters"},
		{rules(rule("language", "german", target)), "rules[0].if.language", "pt-BR"},
		{rules(rule("device", "phone", target)), "rules[0].if.device", "mobile"},
		{rules(rule("system", "iPhone", target)), "rules[0].if.system", "iOS"},
		{object{"split": []object{variant(target, 0)}}, "split[0].weight", "from 1"},
		{object{"split": []object{{"url": target}}}, "split[0].weight", "from 1"},
		{object{"split": []object{{"url": target, "weight": 1, "wieght": 2}}}, "wieght", "spelling"},
		{object{"domain": "unknown.example"}, "domain", ""},
	} {
		n.admin.expectInvalid(code, c.fields, c.field+":", c.hint)
	}
	for url, hint := range map[string]string{
		"javascript:alert(1)":    "http://",
		"https://SHO.example./a": "loop",
		"https://a:b@c.example":  "password",
	} {
		for field, fields := range inEachTargetField(url) {
			n.admin.expectInvalid(code, fields, field+":", hint)
		}
	}
	equal(t, "the links", n.admin.listCodes(""), []string{code})
	equal(t, "the link after the refused edits", n.admin.get(linkPath(code)).body, before)
}

func TestAnonymousClientsCannotSetOptions(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous")
	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	for name, value := range (object{
		"startsAt":     hoursFromNow(1),
		"maxClicks":    1,
		"expiredUrl":   target,
		"password":     "secret",
		"private":      true,
		"reuse":        true,
		"locked":       true,
		"forwardQuery": true,
		"rules":        []object{rule("country", "DE", target)},
		"split":        []object{variant(target, 1)},
		"utm":          object{"source": "news"},
		"domain":       "go.example",
	}) {
		n.visitor().post("/api/links", object{"url": target, name: value}).expectProblem(403)
	}
}

func TestPrivateLinkHasALongCaseSensitiveCode(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"private": true}).Code
	equal(t, "the length of the code", len(code), 22)
	equal(t, "private", p.ana.linkField(code, "private"), true)
	p.reader.visit(code).expectRedirect(target)
	p.reader.visit(strings.ToLower(code)).expect(404)
	p.ana.post("/api/links", object{"url": target, "private": true, "alias": "mine"}).
		expectProblem(422, "private", "alias")
	p.ana.patch(linkPath(code), object{"private": false}).expectProblem(422, "private")
}

func TestForwardedQueryIsAppendedUnchanged(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	const query = "b=2&a=%2f+x&a=%zz&&flag;c=[1]"
	for url, want := range map[string]string{
		target:                   target + "?" + query,
		target + "?a=%7e#part?x": target + "?a=%7e&" + query + "#part?x",
	} {
		for _, fields := range []object{{"url": url}, {"split": []object{variant(url, 1)}}} {
			fields["forwardQuery"] = true
			code := n.admin.create(fields).Code
			n.visit(code + "?" + query).expectRedirect(want)
			n.visit(code + "?").expectRedirect(url)
		}
	}
}

func TestStatusFiltersWorkAcrossPages(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.writer.admin
	ben := p.writer.newMember("ben")
	want := map[string][]string{"active": {p.syncCode}}
	add := func(status, code string) string {
		want[status] = append(want[status], code)
		return code
	}
	for range 3 {
		add("active", p.ana.create(nil).Code)
		add("active", p.ana.create(object{"maxClicks": 5, "startsAt": hoursFromNow(-1)}).Code)
		add("scheduled", p.ana.create(object{"startsAt": hoursFromNow(1)}).Code)
		expired := add("expired", p.ana.create(object{"expiredUrl": otherTarget}).Code)
		p.ana.edit(expired, object{"expiresAt": hoursFromNow(-1)})
		exhausted := add("exhausted", p.ana.create(object{"maxClicks": 1}).Code)
		p.reader.visit(exhausted).expect(302)
		add("disabled", p.ana.create(object{"disabled": true}).Code)
		add("disabled", admin.create(object{"locked": true}).Code)
		add("blocked", p.ana.create(object{"split": []object{variant("https://spam.example", 1)}}).Code)
		add("suspended", ben.create(nil).Code)
	}
	admin.post("/api/blocked-hosts", object{"host": "spam.example"}).expect(201)
	admin.patch("/api/users/ben", object{"suspended": true}).expect(200)
	// A click that was stored later could move its link to another page of sort=clicks.
	for _, code := range want["exhausted"] {
		admin.awaitClicks(code, 1)
	}
	p.sync()
	for status, codes := range want {
		equal(t, "the status of "+codes[0], p.reader.admin.getLink(codes[0]).Status, status)
		slices.Sort(codes)
		for _, paging := range []string{"&limit=1", "&limit=2", "&limit=2&sort=clicks", ""} {
			got := p.reader.admin.listCodes("status=" + status + paging)
			slices.Sort(got)
			equal(t, status+paging, got, codes)
		}
	}
}
