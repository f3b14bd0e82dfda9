package stats_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const (
	// simulatedSpan is the length of time over which a simulation spreads its clicks.
	simulatedSpan = 9 * day
	secondDomain  = "second.example"
)

// simulation records random clicks in a database, and keeps them so that they can be counted naively.
type simulation struct {
	*site
	random *rand.Rand
	hasher *click.VisitorHasher
	member auth.Principal
	links  []*link.Link
	start  time.Time
	bursts []time.Time // when each began

	pending   []delivery // generated, but not yet in the database
	delivered []delivery
}

// visit is a click with its link.
type visit struct {
	click.Click
	link *link.Link
}

// delivery is a group of visits that are recorded together, with the batches that encode them.
type delivery struct {
	visits  []visit
	batches []*click.Batch
}

func newSimulation(t *testing.T, db *sqldb.DB, seed uint64, start time.Time) *simulation {
	t.Helper()
	hasher, err := click.NewVisitorHasher([]byte("a key of 16 byte"))
	servicetest.Check(t, err)
	s := &simulation{site: siteOn(t, db), random: rand.New(rand.NewPCG(seed, 4)), hasher: hasher, start: start}
	s.member = s.AddMember("ana")
	_, err = s.Domains.Create(t.Context(), s.Admin, secondDomain, domains.Fields{})
	servicetest.Check(t, err)

	add := func(owner auth.Principal, domain string, tags ...string) {
		fields := links.Fields{URL: new("https://example.com/"), Tags: &tags}
		l, err := s.Links.Create(t.Context(), owner, links.CreateRequest{Fields: fields, Domain: domain})
		servicetest.Check(t, err)
		s.links = append(s.links, l)
	}
	add(s.Admin, "", "red")
	add(s.member, "", "red", "blue")
	add(s.member, secondDomain)
	add(s.Admin, secondDomain, "blue")
	return s
}

// pick returns one of the values at random.
func pick[T any](s *simulation, values ...T) T { return values[s.random.IntN(len(values))] }

// randomDuration returns a whole number of seconds that is less than limit.
func (s *simulation) randomDuration(limit time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(limit/time.Second))) * time.Second
}

func (s *simulation) randomTime() time.Time { return s.start.Add(s.randomDuration(simulatedSpan)) }

// step generates clicks, may run one of the background jobs, and then records some of the pending clicks.
func (s *simulation) step() {
	s.generateClicks()
	switch s.random.IntN(10) {
	case 0:
		dbtest.RollUpAll(s.t, s.DB)
	case 1, 2:
		subject := pick(s, click.Everything, click.OfOwner(s.links[1].Owner), click.OfLink(s.links[0].ID))
		_, err := s.DB.Rollups.RollUp(s.t.Context(), subject.Shard())
		servicetest.Check(s.t, err)
	case 3:
		dbtest.BuildAllDailyRollups(s.t, s.DB, s.randomTime())
	case 4, 5:
		dbtest.BuildAllDailyRollups(s.t, s.DB, s.start.Add(simulatedSpan))
	case 6, 7:
		dbtest.CompactClickLog(s.t, s.DB)
	}
	for len(s.pending) > 0 && s.random.IntN(2) == 0 {
		s.deliver()
	}
}

// generateClicks adds a pending delivery. It has either a few scattered clicks, or a burst with more names and
// visitors than an aggregate can list.
func (s *simulation) generateClicks() {
	count := 1 + s.random.IntN(40)
	earliest := s.start
	spread := simulatedSpan
	if s.random.IntN(5) == 0 {
		count = 3000
		earliest = s.randomTime()
		spread = pick(s, time.Minute, 3*time.Hour)
		s.bursts = append(s.bursts, earliest)
	}

	var visits []visit
	var clicks []click.Click
	for range count {
		v := s.randomVisit(earliest, spread)
		visits = append(visits, v)
		clicks = append(clicks, v.Click)
	}
	s.pending = append(s.pending, delivery{visits: visits, batches: dbtest.Batches(s.t, s.start, clicks)})
}

// deliver records a random one of the pending deliveries, along with a duplicate that must not be counted again.
func (s *simulation) deliver() {
	i := s.random.IntN(len(s.pending))
	next := s.pending[i]
	s.pending = slices.Delete(s.pending, i, i+1)
	s.delivered = append(s.delivered, next)

	duplicate := pick(s, s.delivered...)
	_, err := s.DB.Clicks.Record(s.t.Context(), slices.Concat(next.batches, duplicate.batches))
	servicetest.Check(s.t, err)
}

func (s *simulation) randomVisit(earliest time.Time, spread time.Duration) visit {
	person := s.random.IntN(20_000)
	address := netip.AddrFrom4([4]byte{10, 0, byte(person >> 8), byte(person)})
	l := pick(s, s.links...)
	c := click.Click{
		Route:    &l.Route,
		At:       earliest.Add(s.randomDuration(spread)).Unix(),
		Bot:      pick(s, "", "", "", "", "curl", "Googlebot"),
		Visitor:  s.hasher.Hash(address, "an agent"),
		Referrer: pick(s, "", "a.example", fmt.Sprintf("r%d.example", s.random.IntN(500))),
		Country:  pick(s, "", "ES", "NP"),
		City:     pick(s, "", "Bonn", "Washington, D.C."),
		Language: pick(s, "", "de", "ne"),
		Browser:  pick(s, "", "Chrome", "Safari"),
		System:   pick(s, "", "iOS", "Linux"),
		Device:   pick(s, "", "mobile", "tablet"),
		UTM: click.UTM{
			Source:   pick(s, "", "poster", "(none)"),
			Medium:   pick(s, "", "email"),
			Campaign: pick(s, "", "spring", "Spring"),
		},
	}
	return visit{Click: c, link: l}
}
