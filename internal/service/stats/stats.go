// Package stats answers questions about recorded clicks. The cost of an answer
// depends on the length of its range, and not on the number of clicks or links.
package stats

import (
	"cmp"
	"context"
	"sort"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// The names in a breakdown that stand for no single value.
const (
	Direct  = "(direct)"
	Unknown = "(unknown)"
	Other   = "(other)"
)

// Report is the statistics of one range of time.
type Report struct {
	From, To time.Time // the range that was used
	Interval string
	Clicks   int64
	Bots     int64    // the part of Clicks that programs made
	Visitors int64    // distinct people, estimated
	Series   []Bucket // without gaps; sums to Clicks

	// Each of these sums to Clicks - Bots, and has its highest count first.
	Referrers, Countries, Browsers, Systems, Devices []click.Count
	// BotNames sums to Bots.
	BotNames []click.Count

	Targets []click.Count // of people; only for a link that has, or had, rules or a split
	Links   []TopLink     // only in an overview
}

// Bucket counts the clicks of one hour, day, week or month, as far as it lies
// in the range.
type Bucket struct {
	Start        time.Time
	Clicks, Bots int64
}

// Service reads statistics. It is safe for concurrent use.
type Service struct {
	db    *sqldb.DB
	users *accounts.Users
}

// New returns a Service.
func New(db *sqldb.DB, users *accounts.Users) *Service { return &Service{db: db, users: users} }

// OfLink returns the statistics of a link.
func (r *Service) OfLink(ctx context.Context, p auth.Principal, l *link.Link, q Query) (*Report, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return nil, err
	}
	if err := authz.AuthorizeLink(p, l); err != nil {
		return nil, err
	}
	report, sum, err := r.read(ctx, click.OfLink(l.ID), q)
	if err != nil || (!l.Opts().HasRulesOrSplit() && len(sum.Top(click.Targets, 1)) == 0) {
		return report, err
	}
	whole := map[string]string{}
	for target := range l.Targets() {
		whole[click.TargetName(target)] = target
	}
	report.Targets = []click.Count{}
	for _, c := range breakdown(sum, click.Targets, report.Clicks-report.Bots, Unknown) {
		report.Targets = append(report.Targets, click.Count{Name: cmp.Or(whole[c.Name], c.Name), Clicks: c.Clicks})
	}
	return report, nil
}

// Overview returns the statistics of all links of the named owner. An empty name means all links that the principal
// may see. Clicks on links that have since been deleted are included.
func (r *Service) Overview(ctx context.Context, p auth.Principal, ownerName string, q Query) (*Report, error) {
	if err := authz.Authorize(p, authz.ReadStats); err != nil {
		return nil, err
	}
	owners, err := r.users.OwnersNamed(ctx, p, ownerName)
	if err != nil {
		return nil, err
	}
	if owners.None() {
		return nil, errs.NotFound("there is no user named %.80q", ownerName)
	}
	subject := click.Everything
	if !owners.All() {
		subject = click.OfOwner(owners.UserID())
	}
	report, sum, err := r.read(ctx, subject, q)
	if err != nil {
		return nil, err
	}
	report.Links, err = r.topLinks(ctx, owners, report, sum.Links())
	return report, err
}

func (r *Service) read(ctx context.Context, subject click.Subject, q Query) (*Report, *click.Aggregate, error) {
	p, err := q.period(time.Now())
	if err != nil {
		return nil, nil, err
	}
	var sum click.Aggregate
	from, to := p.from.Unix(), p.to.Unix()
	if err := r.db.Rollups.Aggregates(ctx, subject, from, to, func(tally []byte) error { return sum.AddBetween(tally, from, to) }); err != nil {
		return nil, nil, err
	}

	report := &Report{From: p.from, To: p.to, Interval: p.interval, Series: make([]Bucket, len(p.starts))}
	for i, start := range p.starts {
		report.Series[i].Start = start
	}
	for _, q := range sum.Quarters {
		b := &report.Series[sort.Search(len(p.starts), func(i int) bool { return p.starts[i].Unix() > q.Start })-1]
		b.Clicks, b.Bots = b.Clicks+q.Clicks, b.Bots+q.Bots
		report.Clicks, report.Bots = report.Clicks+q.Clicks, report.Bots+q.Bots
	}

	people := report.Clicks - report.Bots
	report.Visitors = min(sum.Visitors(), people)
	report.Referrers = breakdown(&sum, click.Referrers, people, Direct)
	report.Countries = breakdown(&sum, click.Countries, people, Unknown)
	report.Browsers = breakdown(&sum, click.Browsers, people, Unknown)
	report.Systems = breakdown(&sum, click.Systems, people, Unknown)
	report.Devices = breakdown(&sum, click.Devices, people, Unknown)
	report.BotNames = breakdown(&sum, click.BotNames, report.Bots, Unknown)
	return report, &sum, nil
}

// breakdown returns the top of a dimension, and then what that leaves of total as Other.
func breakdown(sum *click.Aggregate, d click.Dimension, total int64, unnamed string) []click.Count {
	counts := sum.Top(d, click.MaxNames)
	for i := range counts {
		counts[i].Name = cmp.Or(counts[i].Name, unnamed)
		total -= counts[i].Clicks
	}
	if total > 0 {
		counts = append(counts, click.Count{Name: Other, Clicks: total})
	}
	return counts
}
