package e2e

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	elsewhere = "https://other.example/page"
	third     = "https://third.example/page"
)

// asJSON returns a value as decode would give it.
func asJSON(t *testing.T, value any) (decoded any) {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	must(t, json.Unmarshal(data, &decoded))
	return decoded
}

func TestEachOptionIsSetEditedAndCleared(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	german := p.far.visitor().with("X-Country", "DE")
	type state struct {
		send, shown any
		status      int
		location    string
	}
	same := func(value any, status int, location string) state { return state{value, value, status, location} }
	for _, option := range []struct {
		name, shownAs string
		besides       object  // an edit that follows the create
		states        []state // the first is created, and the rest are edits
	}{
		{"startsAt", "startsAt", nil, []state{
			same(inHours(1), 404, ""), same(inHours(-1), 302, target), same(inHours(2), 404, ""), same(nil, 302, target),
		}},
		{"maxClicks", "clicksLeft", nil, []state{
			{1, 1, 302, target}, {1, 0, 404, ""}, {3, 2, 302, target}, {1, 0, 404, ""}, same(nil, 302, target), {1, 1, 302, target},
		}},
		{"expiredUrl", "expiredUrl", object{"expiresAt": inHours(-1)}, []state{
			same(elsewhere, 302, elsewhere), same(third, 302, third), same(nil, 404, ""),
		}},
		{"password", "hasPassword", nil, []state{{"first", true, 200, ""}, {"second", true, 200, ""}, {nil, false, 302, target}}},
		{"forwardQuery", "forwardQuery", nil, []state{
			same(true, 302, target+"?a=1"), same(false, 302, target), same(true, 302, target+"?a=1"), {nil, false, 302, target},
		}},
		{"rules", "rules", nil, []state{
			{[]object{rule("country", "de", elsewhere)}, []object{rule("country", "DE", elsewhere)}, 302, elsewhere},
			same([]object{}, 302, target),
			same([]object{rule("country", "FR", elsewhere), rule("country", "DE", third)}, 302, third),
			{nil, []object{}, 302, target},
		}},
		{"split", "split", nil, []state{
			same([]object{side(elsewhere, 1)}, 302, elsewhere), same([]object{side(third, 5)}, 302, third), {nil, []object{}, 302, target},
		}},
	} {
		code := p.ana.create(object{"alias": option.name, option.name: option.states[0].send}).Code
		if option.besides != nil {
			p.ana.edit(code, option.besides)
		}
		for i, s := range option.states {
			if i > 0 {
				p.ana.edit(code, object{option.name: s.send})
			}
			p.ana.edit(code, object{"title": "An edit of another field keeps the option"})
			equal(t, option.shownAs, p.ana.field(code, option.shownAs), asJSON(t, s.shown))
			p.settle()
			equal(t, option.name+": Location", german.get("/"+code+"?a=1").is(s.status).header.Get("Location"), s.location)
		}
	}
}

func TestOptionsAreTakenUpToTheirLimits(t *testing.T) {
	t.Parallel()
	n := start(t, withCountries()...)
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
			return object{"rules": []object{{"if": object{"country": slices.Repeat([]string{"DE"}, size)}, "url": target}}}
		}},
		"split":           {20, func(size int) object { return object{"split": slices.Repeat([]object{side(target, 1)}, size)} }},
		"split[0].weight": {1_000_000, func(size int) object { return object{"split": []object{side(target, size)}} }},
	} {
		n.admin.create(c.with(c.limit))
		n.admin.edit(code, c.with(c.limit))
		n.admin.isRefused(code, c.with(c.limit+1), field+":", strconv.Itoa(c.limit))
	}
}

// isRefused expects the fields to be invalid in a create, a batch and an edit.
func (c client) isRefused(code string, fields object, parts ...string) {
	t := c.node.t
	t.Helper()
	body := object{"url": target}
	maps.Copy(body, fields)
	c.post("/api/links", body).isProblem(422, parts...)
	if refusal := c.batch(body)[0].Error; refusal == nil {
		t.Errorf("a batch took %.200v", fields)
	} else {
		contains(t, "the refusal in a batch", refusal.Detail, parts...)
	}
	c.patch(linkPath(code), fields).isProblem(422, parts...)
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	t.Parallel()
	n := start(t, "--base-url", "https://sho.example")
	code := n.admin.create(nil).Code
	before := n.admin.get(linkPath(code)).body
	rules := func(r any) object { return object{"rules": []any{r}} }
	for _, c := range []struct {
		fields      object
		field, hint string
	}{
		{object{"startsAt": "tomorrow"}, "startsAt", "RFC 3339"},
		{object{"startsAt": inHours(2), "expiresAt": inHours(1)}, "startsAt", "never work"},
		{object{"maxClicks": 0}, "maxClicks", "from 1"},
		{object{"maxClicks": -1}, "maxClicks", "from 1"},
		{object{"maxClicks": 1.5}, "maxClicks", "whole number"},
		{object{"maxClicks": "10"}, "maxClicks", "whole number"},
		{object{"maxClick": 10}, "maxClick", "spelling"},
		{object{"password": ""}, "password", "null"},
		{object{"password": "two\nlines"}, "password", "line break"},
		{object{"forwardQuery": "yes"}, "forwardQuery", "true or false"},
		{object{"rules": rule("country", "DE", target)}, "rules", "an array"},
		{rules(nil), "rules[0].if", "no condition"},
		{rules(object{"if": object{"country": []string{}}, "url": target}), "rules[0].if", "no condition"},
		{rules(object{"if": object{"country": []string{"DE"}}}), "rules[0].url", "empty"},
		{rules(object{"if": object{"country": "DE"}, "url": target}), "country", "an array"},
		{rules(object{"if": object{"device": []string{"mobile"}, "contry": []string{"DE"}}, "url": target}), "contry", "spelling"},
		{rules(object{"when": object{"country": []string{"DE"}}, "url": target}), "when", "spelling"},
		{rules(rule("country", "UK", target)), "rules[0].if.country", "GB"},
		{rules(rule("country", "Germany", target)), "rules[0].if.country", "two letters"},
		{rules(rule("language", "german", target)), "rules[0].if.language", "pt-BR"},
		{rules(rule("device", "phone", target)), "rules[0].if.device", "mobile"},
		{rules(rule("system", "iPhone", target)), "rules[0].if.system", "iOS"},
		{object{"split": []object{side(target, 0)}}, "split[0].weight", "from 1"},
		{object{"split": []object{{"url": target}}}, "split[0].weight", "from 1"},
		{object{"split": []object{{"url": target, "weight": 1, "wieght": 2}}}, "wieght", "spelling"},
		{object{"domain": "unknown.example"}, "domain", ""},
	} {
		n.admin.isRefused(code, c.fields, c.field+":", c.hint)
	}
	for url, hint := range map[string]string{"javascript:alert(1)": "http://", "https://SHO.example./a": "loop", "https://a:b@c.example": "password"} {
		for field, fields := range inEachTargetField(url) {
			n.admin.isRefused(code, fields, field+":", hint)
		}
	}
	equal(t, "the links", n.admin.codes(""), []string{code})
	equal(t, "the link after the refused edits", n.admin.get(linkPath(code)).body, before)
}

func TestAnonymousCallersGetNoOptions(t *testing.T) {
	t.Parallel()
	n := start(t, "--anonymous")
	n.admin.post("/api/domains", object{"name": "go.example"}).is(201)
	for name, value := range (object{
		"startsAt": inHours(1), "maxClicks": 1, "expiredUrl": target, "password": "secret", "private": true, "reuse": true, "locked": true,
		"forwardQuery": true, "rules": []object{rule("country", "DE", target)}, "split": []object{side(target, 1)}, "domain": "go.example",
	}) {
		n.visitor().post("/api/links", object{"url": target, name: value}).isProblem(403)
	}
}

func TestPrivateLinkHasALongCodeInOneCase(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"private": true}).Code
	equal(t, "the length of the code", len(code), 22)
	equal(t, "private", p.ana.field(code, "private"), true)
	p.far.visit(code).leadsTo(target)
	p.far.visit(strings.ToLower(code)).is(404)
	p.ana.post("/api/links", object{"url": target, "private": true, "alias": "mine"}).isProblem(422, "private", "alias")
	p.ana.patch(linkPath(code), object{"private": false}).isProblem(422, "private")
}

func TestForwardedQueryIsSplicedAsItCame(t *testing.T) {
	t.Parallel()
	n := start(t)
	const query = "b=2&a=%2f+x&a=%zz&&flag;c=[1]"
	for url, want := range map[string]string{
		target:                   target + "?" + query,
		target + "?a=%7e#part?x": target + "?a=%7e&" + query + "#part?x",
	} {
		for _, fields := range []object{{"url": url}, {"split": []object{side(url, 1)}}} {
			fields["forwardQuery"] = true
			code := n.admin.create(fields).Code
			n.visit(code + "?" + query).leadsTo(want)
			n.visit(code + "?").leadsTo(url)
		}
	}
}

func TestStatusFiltersPagePastOtherLinks(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin, ben := p.near.admin, p.near.member("ben")
	want := map[string][]string{"active": {p.marker}}
	add := func(status, code string) string {
		want[status] = append(want[status], code)
		return code
	}
	for range 3 {
		add("active", p.ana.create(nil).Code)
		add("active", p.ana.create(object{"maxClicks": 5, "startsAt": inHours(-1)}).Code)
		add("scheduled", p.ana.create(object{"startsAt": inHours(1)}).Code)
		p.ana.edit(add("expired", p.ana.create(object{"expiredUrl": elsewhere}).Code), object{"expiresAt": inHours(-1)})
		p.far.visit(add("exhausted", p.ana.create(object{"maxClicks": 1}).Code)).is(302)
		add("disabled", p.ana.create(object{"disabled": true}).Code)
		add("disabled", admin.create(object{"locked": true}).Code)
		add("blocked", p.ana.create(object{"split": []object{side("https://spam.example", 1)}}).Code)
		add("suspended", ben.create(nil).Code)
	}
	admin.post("/api/blocked-hosts", object{"host": "spam.example"}).is(201)
	admin.patch("/api/users/ben", object{"suspended": true}).is(200)
	for _, code := range want["exhausted"] { // so that no click moves a link between pages
		admin.awaitClicks(code, 1)
	}
	p.settle()
	for status, codes := range want {
		equal(t, "the status of "+codes[0], p.far.admin.link(codes[0]).Status, status)
		slices.Sort(codes)
		for _, paging := range []string{"&limit=1", "&limit=2", "&limit=2&sort=clicks", ""} {
			equal(t, status+paging, slices.Sorted(slices.Values(p.far.admin.codes("status="+status+paging))), codes)
		}
	}
}
