package redirect

import (
	"cmp"
	"net/url"
	"strings"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

// detachFromRoute replaces a visit's route and target with small copies that count the same. The tracker holds both
// for a second or more, even if the cache has evicted the link meanwhile, which for large links would be too much.
func detachFromRoute(visit *ingest.Visit) {
	route := visit.Route
	target := cmp.Or(visit.Target, route.URL)

	// The copies lack the link's UTM values and the end of a long URL, so the visit takes those values along.
	ofVisit := visit.RawUTM.Decode()
	ofTarget := click.UTMOfTarget(route, target)
	visit.RawUTM = click.UTM{
		Source:   url.QueryEscape(cmp.Or(ofVisit.Source, ofTarget.Source)),
		Medium:   url.QueryEscape(cmp.Or(ofVisit.Medium, ofTarget.Medium)),
		Campaign: url.QueryEscape(cmp.Or(ofVisit.Campaign, ofTarget.Campaign)),
	}

	// The strings are cloned because they may share an allocation with the route.
	code := strings.Clone(route.Code)
	name := strings.Clone(click.TargetName(target))
	visit.Route = &link.Route{ID: route.ID, Domain: route.Domain, Owner: route.Owner, Code: code, URL: name}
	if visit.Target != "" {
		visit.Target = name
	}
}
