package app

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"atajo/internal/http/compat/shlink"
	"atajo/internal/http/compat/yourls"
	"atajo/internal/testutil/apitest"
)

// standing is what somebody is to the team in these tests. Each may do all that those before it may.
type standing int

const (
	outsider standing = iota
	viewer
	editor
	manager
	admin
)

func (s standing) String() string {
	return []string{"outsider", "viewer", "editor", "manager", "admin"}[s]
}

// routeProbe is a request to one route.
type routeProbe struct {
	least standing // who is the first to be allowed it
	// query is added to the route's path. If it begins with a slash, it replaces that. It and the body may hold the
	// placeholders of permissionSite.
	query string
	body  string // JSON, a form for the dashboard, or a file for an import

	shows   string // what the response must contain for those who are allowed it
	changes bool   // whether it must then add to the audit log
	status  int    // the status that it then gets, if that is an error
	refusal int    // the status for a member who is not allowed it, if that is not 403
}

// allRoutes returns the routes of every front end, as their routers have them.
func allRoutes(s *permissionSite) []string {
	routes := slices.Concat(s.handler.Patterns(), s.handler.api.Routes(), s.handler.dashboard.Routes())
	for _, route := range shlink.New(shlink.Config{Services: s.Services}).Routes() {
		// Each route has the same handler under every version's prefix.
		routes = append(routes, regexp.MustCompile(`/rest/v\d`).ReplaceAllString(route, "/rest"))
	}
	for _, action := range yourls.New(yourls.Config{Services: s.Services}).Actions() {
		routes = append(routes, "GET /yourls-api.php?format=json&action="+action)
	}
	slices.Sort(routes)
	return slices.Compact(routes)
}

func TestEveryRouteOfEveryFrontEndKeepsToTheRolesOfATeam(t *testing.T) {
	t.Parallel()
	s := newPermissionSite(t)
	probes := permissionProbes()
	for _, route := range allRoutes(s) {
		if len(probes[route]) == 0 {
			t.Errorf("add the route %q to permissionProbes", route)
		}
		for _, p := range probes[route] {
			for who := outsider; who <= admin; who++ {
				s.check(who, route, p)
			}
		}
		delete(probes, route)
	}
	if len(probes) > 0 {
		t.Errorf("no router has the routes %q", slices.Sorted(maps.Keys(probes)))
	}
}

// check sends a probe, and checks the response and the effect.
func (s *permissionSite) check(who standing, route string, p routeProbe) {
	request := newProbeRequest(route, p)
	names := s.provide(request)
	eventsBefore := s.countEvents()
	r := s.send(who, request, names)
	hasChanged := s.countEvents() > eventsBefore
	if hasChanged {
		s.discard(request)
	}

	switch {
	case who >= p.least:
		if r.Status != p.status && (p.status != 0 || r.Status >= http.StatusBadRequest) {
			s.t.Errorf("the %s is refused %s: %d %s", who, r.Request, r.Status, summarize(r))
		}
		if !strings.Contains(r.Body, names.fill(p.shows)) || hasChanged != p.changes {
			s.t.Errorf("%s for the %s: changed = %t, and it should show %q: %d %s",
				r.Request, who, hasChanged, p.shows, r.Status, summarize(r))
		}
	case hasChanged:
		s.t.Errorf("%s changes something for the %s", r.Request, who)
	case who != outsider && r.Status != cmp.Or(p.refusal, http.StatusForbidden):
		s.t.Errorf("%s for the %s: got %d: %s", r.Request, who, r.Status, summarize(r))
	}

	if who == outsider {
		s.checkNothingRevealed(request, names, r)
	}
	if who == outsider && p.least > outsider {
		s.checkLooksAbsent(request, names, r)
	}
}

// checkNothingRevealed fails if a response has anything of the team's that its request did not have.
func (s *permissionSite) checkNothingRevealed(request probeRequest, names placeholders, r apitest.Response) {
	sent := names.fill(request.path + " " + request.body)
	for _, word := range regexp.MustCompile(hidden+`[a-z]+`).FindAllString(wholeResponse(r), -1) {
		if !strings.Contains(sent, word) {
			s.t.Errorf("%s reveals %q to an outsider", r.Request, word)
		}
	}
}

// checkLooksAbsent fails if an outsider gets another response for things that do not exist.
func (s *permissionSite) checkLooksAbsent(request probeRequest, names placeholders, r apitest.Response) {
	absent := placeholders{}
	for placeholder, name := range names {
		absent[placeholder] = strings.Replace(name, hidden, "absent", 1) + "99"
	}
	varying := regexp.MustCompile(`name="form" value="[^"]*"|\d+`)
	normalize := func(r apitest.Response) string {
		return varying.ReplaceAllString(strings.ReplaceAll(wholeResponse(r), "absent", hidden), "")
	}
	other := s.send(outsider, request, absent)
	if r.Status != other.Status || normalize(r) != normalize(other) {
		s.t.Errorf("an outsider can tell %s from %s:\n%d %s\n%d %s",
			r.Request, other.Request, r.Status, summarize(r), other.Status, summarize(other))
	}
}

// wholeResponse returns a response's body, and the headers that can tell something.
func wholeResponse(r apitest.Response) string {
	parts := []string{r.Body}
	for _, name := range []string{"Location", "Set-Cookie", "Content-Disposition", "ETag"} {
		parts = append(parts, r.Header.Values(name)...)
	}
	return strings.Join(parts, "\n")
}

// summarize returns the start of a response, without the layout and the markup of a page.
func summarize(r apitest.Response) string {
	text := regexp.MustCompile(`(?s)^.*<main|<[^>]*>`).ReplaceAllString(wholeResponse(r), " ")
	text = strings.Join(strings.Fields(text), " ")
	return text[:min(len(text), 300)]
}
