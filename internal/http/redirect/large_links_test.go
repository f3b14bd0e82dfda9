package redirect

import (
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"
	"weak"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func TestClickDoesNotKeepALargeLinkInMemory(t *testing.T) {
	h := newTestHandler(t, dbtest.Open(t))
	route := &link.Route{ID: 1, Code: "large", URL: "https://shop.example/"}
	route.SetOptions(link.Options{Rules: []link.Rule{{URL: strings.Repeat("a", link.LargeBytes)}}})
	route = route.Compact()
	options := weak.Make(route.Options)

	h.track(&ingest.Visit{Route: route, Target: route.URL}, "")
	runtime.GC()
	if options.Value() != nil {
		t.Error("the click that waits to be counted refers to the link's options")
	}
	runtime.KeepAlive(h)
}

func TestClickOnALargeLinkHasItsTargetAndUTMValues(t *testing.T) {
	const shop = "https://shop.example/"
	long := shop + strings.Repeat("a", 1000) + "?utm_source=url&utm_medium=url&utm_campaign=50%25+off"
	// The TargetName of this URL ends right after "utm_source=".
	cutAtValue := shop + strings.Repeat("a", 190) + "?utm_source=&b=" + strings.Repeat("b", 100)
	cases := map[string]struct {
		url     string // of the link
		options link.Options
		query   string
		target  string
		utm     click.UTM
	}{
		"its own URL": {
			url:     long,
			options: link.Options{UTM: link.UTM{Source: "link", Medium: "link"}},
			query:   "utm_source=caf%C3%A9&utm_medium=+",
			target:  long,
			utm:     click.UTM{Source: "café", Medium: "link", Campaign: "50% off"},
		},
		"a variant": {
			url:     shop + "?utm_source=unused",
			options: link.Options{Split: []link.Variant{{URL: long, Weight: 1}}},
			target:  long,
			utm:     click.UTM{Source: "url", Medium: "url", Campaign: "50% off"},
		},
		"an empty value": {url: cutAtValue, target: cutAtValue},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			l := dbtest.NewLink(link.Alias, "large")
			l.URL = c.url
			c.options.ExpiredURL = shop + strings.Repeat("x", link.LargeBytes)
			l.SetOptions(c.options)
			db := dbtest.Open(t)
			h := newTestHandler(t, db, l)
			h.request.Reset()
			h.request.Method = http.MethodGet
			h.request.URI = "/large?" + c.query
			h.request.Time = time.Now()
			h.ReadHeader(&h.request, "User-Agent", "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko Firefox/140.0")
			h.Serve(&h.request, &h.response)
			stopTracker := startTracker(t, h.config.Tracker)
			stopTracker()

			selection := click.Selection{Owners: auth.AllOwners(), To: time.Now().Unix() + 1}
			events, err := db.ClickLog.List(t.Context(), selection, click.AfterAllEvents(), 2)
			must(t, err)
			if len(events) != 1 {
				t.Fatalf("the log has %d clicks", len(events))
			}
			e := events[0]
			utm := click.UTM{
				Source:   e.Names[click.UTMSources],
				Medium:   e.Names[click.UTMMediums],
				Campaign: e.Names[click.UTMCampaigns],
			}
			if e.Target != click.TargetIDOf(c.target) || utm != c.utm || e.ID.Micros != h.request.Time.UnixMicro() {
				t.Errorf("the click is %+v; want the target %d and %+v", e, click.TargetIDOf(c.target), c.utm)
			}
		})
	}
}
