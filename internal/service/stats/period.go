package stats

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // zones work on machines that have none

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
)

// MaxBuckets bounds the length of a series.
const MaxBuckets = 5000

const (
	quarter      = click.QuarterSeconds * time.Second
	defaultRange = 30 * 24 * time.Hour
)

// Query is a request for statistics, as the caller wrote it. Each field may be empty.
type Query struct {
	From, To string // an RFC 3339 time, or a date that stands for that whole day in Zone
	Interval string // hour, day, week or month
	Zone     string // an IANA name
}

// period is a checked Query.
type period struct {
	from, to time.Time   // whole quarter-hours, in the query's zone
	interval string      // of the buckets
	starts   []time.Time // of the buckets; the first may be before from
}

func (q Query) period(now time.Time) (period, error) {
	zone, err := time.LoadLocation(q.Zone)
	if err != nil || zone == time.Local {
		return period{}, errs.Invalid("tz", "%.80q is not a time zone; use an IANA name, such as Europe/Madrid", q.Zone)
	}
	p := period{interval: cmp.Or(q.Interval, "day")}

	to := now.Add(time.Nanosecond)
	if q.To != "" {
		if to, err = parseBound("to", q.To, zone, 1); err != nil {
			return p, err
		}
	}
	p.to = to.Add(quarter - 1).Truncate(quarter).In(zone)
	from := p.to.Add(-defaultRange)
	if q.From != "" {
		if from, err = parseBound("from", q.From, zone, 0); err != nil {
			return p, err
		}
		if !from.Before(to) {
			return p, errs.Invalid("from", "must be before the end of the range, %s", to.In(zone).Format(time.RFC3339))
		}
	}
	p.from = from.Truncate(quarter).In(zone)

	startOf, ok := bucketing(p.interval)
	if !ok {
		return p, errs.Invalid("interval", "%.80q is not an interval; use hour, day, week or month", q.Interval)
	}
	for start := startOf(p.from, 0); start.Before(p.to); start = startOf(start, 1) {
		if len(p.starts) == MaxBuckets {
			return p, errs.Invalid("interval", "the range holds more than %d %ss; shorten it, or use a longer interval", MaxBuckets, p.interval)
		}
		p.starts = append(p.starts, start)
	}
	return p, nil
}

// parseBound reads one end of a range. A date gives the start of the day that
// lies the given number of days after it.
func parseBound(field, text string, zone *time.Location, days int) (time.Time, error) {
	// A "+" that was not escaped in a query string arrives as a space.
	t, err := time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
	if date, dateErr := time.Parse(time.DateOnly, text); dateErr == nil {
		t, err = startOfDate(date.AddDate(0, 0, days), zone), nil
	}
	if err != nil {
		return t, errs.Invalid(field, "%.80q is not a time; write it as 2027-03-01T00:00:00Z or 2027-03-01", text)
	}
	if t.Year() < 1969 || t.Year() > 9000 {
		return t, errs.Invalid(field, "must lie between the years 1970 and 9000")
	}
	return t, nil
}
