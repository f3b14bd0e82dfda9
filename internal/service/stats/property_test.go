package stats_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const quarterHour = 15 * time.Minute

// TestReportsMatchANaiveCount records random clicks late, out of order and more than once, and rolls them up and
// compacts them at random moments. After each step, the report for a random query must equal a naive count.
func TestReportsMatchANaiveCount(t *testing.T) {
	steps := 40
	finalQueries := 30
	if testing.Short() {
		steps = 12
		finalQueries = 10
	}
	// The days after each of these include the start of a month, and a clock change in some of the queries' zones.
	starts := []time.Time{
		time.Date(2027, 3, 27, 0, 0, 0, 0, time.UTC),
		time.Date(2027, 10, 30, 0, 0, 0, 0, time.UTC),
	}
	for seed, start := range starts {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
				s := newSimulation(t, db, uint64(seed), start)
				for range steps {
					s.step()
					s.checkRandomQuery()
				}
				for len(s.pending) > 0 {
					s.deliver()
				}
				dbtest.RollUpAll(t, db)
				dbtest.BuildAllDailyRollups(t, db, start.Add(simulatedSpan))
				dbtest.CompactClickLog(t, db)
				for range finalQueries {
					s.checkRandomQuery()
				}
			})
		})
	}
}

// checkRandomQuery checks a random range with and without a filter, and from the rollups alone.
func (s *simulation) checkRandomQuery() {
	from, to := s.randomRange()
	q := between(from, to)
	q.Interval = pick(s, "hour", "hour", "day", "day", "week", "month")
	q.Zone = pick(s, "UTC", "Europe/Madrid", "America/New_York",
		"Asia/Kolkata", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Chatham")
	if s.random.IntN(3) == 0 {
		from, to = s.askForWholeDays(&q, from, to)
	}
	principal := pick(s, s.Admin, s.member)
	l := pick(s, nil, nil, s.links[1], s.links[2])
	read := func(service *stats.Service) (report *stats.Report) {
		var err error
		if l == nil {
			report, err = service.Overview(s.t.Context(), principal, "", q)
		} else {
			report, err = service.OfLink(s.t.Context(), principal, l, q)
		}
		servicetest.Check(s.t, err)
		return report
	}
	selected := func(from, to time.Time) []visit {
		return slices.DeleteFunc(s.visitsBetween(from, to), func(v visit) bool {
			isVisible := principal.Account.ID == s.Admin.Account.ID || v.link.Owner == principal.Account.ID
			return !isVisible || l != nil && v.link != l || !matches(v, q.Filter)
		})
	}

	wholeHours := selected(from.Truncate(time.Hour), to.Add(time.Hour-1).Truncate(time.Hour))
	err := verifyWithoutLog(read(s.withRetention(0)), q, selected(from, to), wholeHours)
	if err != nil {
		s.t.Fatalf("without the log, link %v, %+v: %v", l, q, err)
	}
	q.Compare = stats.ComparePrevious
	for _, q.Filter = range []stats.Filter{nil, s.randomFilter(l)} {
		report := read(s.Stats)
		previous := report.Previous
		err := errors.Join(
			verifyExact(report, q, selected(from, to), l == nil),
			verifyTotals(previous.Clicks, previous.Bots, previous.Visitors, selected(previous.From, from)),
		)
		if err != nil {
			s.t.Fatalf("%s, link %v, %+v: %v", principal.Account.Name, l, q, err)
		}
	}
}

// randomRange returns whole quarter-hours. The range often starts or ends within a burst.
func (s *simulation) randomRange() (from, to time.Time) {
	from = s.randomTime().Add(-simulatedSpan / 3).Truncate(pick(s, quarterHour, time.Hour, day))
	to = from.Add(day + s.randomDuration(simulatedSpan)).Truncate(pick(s, quarterHour, day))
	if len(s.bursts) == 0 || s.random.IntN(2) == 0 {
		return from, to
	}
	inBurst := pick(s, s.bursts...).Add(s.randomDuration(time.Hour)).Truncate(quarterHour)
	length := pick(s, quarterHour, 5*quarterHour, to.Sub(from))
	from = inBurst.Add(-pick(s, 0, length))
	return from, from.Add(length)
}

// askForWholeDays changes q to ask for the local dates of a range, and returns the range that those cover.
func (s *simulation) askForWholeDays(q *stats.Query, from, to time.Time) (start, end time.Time) {
	zone, err := time.LoadLocation(q.Zone)
	servicetest.Check(s.t, err)
	from = from.In(zone)
	to = to.In(zone)
	q.From = from.Format(time.DateOnly)
	q.To = to.Format(time.DateOnly)
	return time.Date(from.Year(), from.Month(), from.Day(), 0, 0, 0, 0, zone),
		time.Date(to.Year(), to.Month(), to.Day()+1, 0, 0, 0, 0, zone)
}

// randomFilter returns up to three filters with up to two values each. l is nil for an overview.
func (s *simulation) randomFilter(l *link.Link) stats.Filter {
	names := stats.FilterNames()
	if l != nil {
		names = names[:len(names)-2]
	} else {
		names = append(names, stats.FilterTag, stats.FilterTag, stats.FilterDomain)
	}
	filter := stats.Filter{}
	for range 1 + s.random.IntN(3) {
		name := pick(s, names...)
		for range 1 + s.random.IntN(2) {
			filter[name] = append(filter[name], valuesOf(s.randomVisit(s.start, day), name)...)
		}
	}
	return filter
}

func (s *simulation) visitsBetween(from, to time.Time) []visit {
	var visits []visit
	for _, d := range s.delivered {
		for _, v := range d.visits {
			if from.Unix() <= v.At && v.At < to.Unix() {
				visits = append(visits, v)
			}
		}
	}
	return visits
}

// valuesOf returns the values of a filter that select a visit, which are also its names in that breakdown.
func valuesOf(v visit, filterName string) []string {
	isBot := v.Bot != ""
	switch {
	case filterName == stats.FilterTag:
		return v.link.Tags
	case filterName == stats.FilterDomain:
		return []string{cmp.Or(v.link.DomainName, servicetest.Domain)}
	case filterName == stats.FilterBot:
		return []string{fmt.Sprint(isBot)}
	case isBot != (filterName == "botName"):
		return nil
	}
	return []string{nameOf(v, filterName)}
}

func nameOf(v visit, filterName string) string {
	switch filterName {
	case "referrer":
		return cmp.Or(v.Referrer, stats.Direct)
	case "country":
		return cmp.Or(v.Country, stats.Unknown)
	case "city":
		return cmp.Or(v.City, stats.Unknown)
	case "language":
		return cmp.Or(v.Language, stats.Unknown)
	case "browser":
		return cmp.Or(v.Browser, stats.Unknown)
	case "system":
		return cmp.Or(v.System, stats.Unknown)
	case "device":
		return cmp.Or(v.Device, stats.Unknown)
	case "utmSource":
		return cmp.Or(v.UTM.Source, stats.None)
	case "utmMedium":
		return cmp.Or(v.UTM.Medium, stats.None)
	case "utmCampaign":
		return cmp.Or(v.UTM.Campaign, stats.None)
	default:
		return v.Bot
	}
}

func matches(v visit, filter stats.Filter) bool {
	for name, wanted := range filter {
		isWanted := func(value string) bool { return slices.Contains(wanted, value) }
		if len(wanted) > 0 && !slices.ContainsFunc(valuesOf(v, name), isWanted) {
			return false
		}
	}
	return true
}
