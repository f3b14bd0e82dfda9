package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/auth"
	coreclick "atajo/internal/core/click"
	corelink "atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// These are the sizes of the traffic that addVariedClicks makes.
const (
	pastDays   = 40
	pastClicks = 3000
	liveVisits = 120
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// addVariedClicks starts a node, and gives it links, the clicks of the past weeks, and real visits. It returns the
// code, owner and tags of each link, once all clicks can be exported.
func addVariedClicks(n *node, random *rand.Rand) (links []object) {
	n.flags = append(n.flags, countryFlags()...)
	n.start()
	t := n.t
	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	ana := n.newMember("ana")
	made := []link{
		n.admin.create(object{"alias": "sale", "tags": []string{"spring", "print"}}),
		n.admin.create(object{"alias": "00123", "url": target + "?utm_medium=print", "domain": "go.example"}),
		ana.create(object{"alias": "docs/setup", "tags": []string{"spring"}, "domain": "go.example"}),
		ana.create(object{"alias": "split", "split": []object{variant(otherTarget, 1), variant(thirdTarget, 1)}}),
		ana.create(object{"alias": "poster", "tags": []string{"print"}}),
	}
	for _, l := range made {
		links = append(links, object{"code": l.Code, "owner": l.Owner, "tags": l.Tags})
	}

	n.stop()
	recordPastClicks(n, random)
	n.start()
	for range liveVisits {
		l := pick(random, made...)
		visitor := n.visitor()
		if l.Domain == "go.example" {
			visitor = n.visitorAt(l.Domain)
		}
		visitor.with("User-Agent", pick(random, windowsChrome, linuxFirefox, iPhoneInApp, slackPreview, "")).
			with("X-Forwarded-For", fmt.Sprint("203.0.113.", random.IntN(20))).
			with("X-Country", pick(random, "DE", "IN", "")).
			with("Accept-Language", pick(random, "de-AT,de;q=0.9", "en", "")).
			with("Referer", pick(random, "https://news.example.org/a?b", "not a URL", "")).
			get("/" + l.Code + pick(random, "", "?utm_source=poster", "?utm_source=%3D1%2B1&utm_campaign=007")).
			expect(302)
	}
	eventually(t, "every click is in the log", func() bool {
		return strings.Count(n.admin.get("/api/clicks/export").expect(200).body, "\n") == pastClicks+liveVisits
	})
	return links
}

// recordPastClicks records random clicks on all links of a stopped node, as a server would have done over the weeks.
func recordPastClicks(n *node, random *rand.Rand) {
	t := n.t
	var db *sqldb.DB
	if n.storage.database == "" {
		db = dbtest.OpenFile(t, n.storage.sqliteFile())
	} else {
		db = dbtest.OpenPostgres(t, sqldb.Postgres{URL: n.storage.database})
	}
	var routes []*corelink.Route
	must(t, db.Links.Each(t.Context(), auth.AllOwners(), func(l *corelink.Link) error {
		routes = append(routes, &l.Route)
		return nil
	}))
	hasher, err := coreclick.NewVisitorHasher(make([]byte, 16))
	must(t, err)

	clicks := make([]coreclick.Click, pastClicks)
	for i := range clicks {
		address := netip.AddrFrom4([4]byte{198, 51, byte(random.IntN(2)), byte(random.IntN(256))})
		clicks[i] = coreclick.Click{
			Route:    pick(random, routes...),
			At:       time.Now().Unix() - random.Int64N(pastDays*coreclick.DaySeconds),
			Bot:      pick(random, "", "", "", "", "", "", "curl", "Slackbot"),
			Visitor:  hasher.Hash(address, ""),
			Referrer: pick(random, "", "news.example.org", "blog.example", "(unknown)"),
			Country:  pick(random, "", "DE", "IN", "CA"),
			City:     pick(random, "", "Köln", "St. John's"),
			Language: pick(random, "", "de", "en"),
			Browser:  pick(random, "", "Firefox", "Chrome"),
			System:   pick(random, "", "Linux", "iOS"),
			Device:   pick(random, "", "mobile", "desktop"),
			UTM:      coreclick.UTM{Source: pick(random, "", "poster", "=1+1"), Campaign: pick(random, "", "007")},
		}
		if i%10 == 0 { // These lie on either side of a second at which a range or a bucket can end.
			clicks[i].At = coreclick.Floor(clicks[i].At, coreclick.QuarterSeconds) - pick[int64](random, 0, 1)
		}
	}
	dbtest.Record(t, db, clicks)
	dbtest.RollUpAll(t, db)
	if !slices.Contains(n.flags, "--clickhouse") {
		dbtest.CompactClickLog(t, db)
	}
}
