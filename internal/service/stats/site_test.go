package stats_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const (
	day     = 24 * time.Hour
	forever = time.Duration(math.MaxInt64)
)

var noon = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)

// site is an installation that keeps single clicks forever.
type site struct {
	*servicetest.Site
	t       *testing.T
	backend *observedBackend
}

// observedBackend is the built-in log. It keeps the selections that it is asked for, and a test can lower its ceiling
// or make it hang.
type observedBackend struct {
	eventlog.BuiltIn
	scans   []click.Selection
	ceiling int64
	hangs   bool
}

func (b *observedBackend) Summarize(ctx context.Context, selection click.Selection) (*click.Summary, error) {
	b.scans = append(b.scans, selection)
	if b.hangs {
		<-ctx.Done()
		return nil, sqldb.ErrTooManyClicks
	}
	return b.BuiltIn.Summarize(ctx, selection)
}

func (b *observedBackend) Ceiling() int64 { return b.ceiling }

func newSite(t *testing.T) *site { return siteOn(t, dbtest.Open(t)) }

func siteOn(t *testing.T, db *sqldb.DB) *site {
	builtIn := eventlog.NewBuiltIn(db)
	backend := &observedBackend{BuiltIn: builtIn, ceiling: builtIn.Ceiling()}
	withLog := func(c *service.Config) { c.ClickLog = eventlog.NewLog(db, backend, forever) }
	return &site{Site: servicetest.On(t, db, withLog), t: t, backend: backend}
}

// withRetention returns a service on the same data that sees single clicks only for so long.
func (s *site) withRetention(retention time.Duration) *stats.Service {
	return stats.New(s.DB, eventlog.NewLog(s.DB, s.backend, retention), s.Owners, s.Domains)
}

// record records clicks on a link at one time, and rolls them up.
func (s *site) record(l *link.Link, at time.Time, clicks ...click.Click) {
	s.t.Helper()
	dbtest.Record(s.t, s.DB, onLink(l, at, clicks))
	dbtest.RollUpAll(s.t, s.DB)
}

func onLink(l *link.Link, at time.Time, clicks []click.Click) []click.Click {
	clicks = slices.Clone(clicks)
	for i := range clicks {
		clicks[i].Route = &l.Route
		clicks[i].At = at.Unix()
	}
	return clicks
}

func (s *site) ofLink(l *link.Link, q stats.Query) *stats.Report {
	s.t.Helper()
	report, err := s.Stats.OfLink(s.t.Context(), s.Admin, l, q)
	servicetest.Check(s.t, err)
	return report
}

func (s *site) overview(q stats.Query) *stats.Report {
	s.t.Helper()
	report, err := s.Stats.Overview(s.t.Context(), s.Admin, "", q)
	servicetest.Check(s.t, err)
	return report
}

func between(from, to time.Time) stats.Query {
	return stats.Query{From: from.Format(time.RFC3339), To: to.Format(time.RFC3339)}
}

// aroundNoon returns a query of whole hours that includes noon.
func aroundNoon(filter stats.Filter) stats.Query {
	q := between(noon.Add(-day), noon.Add(day))
	q.Filter = filter
	return q
}

// wantNotes requires one note for each of the texts, which it must contain.
func wantNotes(t *testing.T, report *stats.Report, texts ...string) {
	t.Helper()
	if !slices.EqualFunc(report.Notes, texts, strings.Contains) {
		t.Errorf("got the notes %q; want notes with %q", report.Notes, texts)
	}
}

func wantCounts(t *testing.T, got []click.Count, want ...click.Count) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got the counts %v; want %v", got, want)
	}
}

func count(name string, clicks int64) click.Count { return click.Count{Name: name, Clicks: clicks} }
