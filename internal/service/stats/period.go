package stats

import (
	"cmp"
	"sort"
	"strings"
	"time"
	_ "time/tzdata" // Time zones must also work on a machine that has no zone database.

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
)

// MaxBuckets is the greatest length of Report.Series.
const MaxBuckets = 5000

const (
	// quarterHour is the resolution at which clicks are stored.
	quarterHour = click.QuarterSeconds * time.Second

	defaultRange    = 30 * 24 * time.Hour
	defaultInterval = "day"

	// minYear is one less than the year that users are told, because 1970 starts in 1969 in zones west of UTC.
	minYear = 1969
	maxYear = 9000
)

// Query is a request for statistics, as the user wrote it. Each field may be empty.
type Query struct {
	// From and To are each an RFC 3339 time, or a date that stands for that whole day in Zone. To defaults to the
	// present, and From to 30 days before To.
	From, To string
	// Interval is "hour", "day", "week" or "month". The default is "day".
	Interval string
	// Zone is an IANA name. The default is UTC.
	Zone string
	// Filter selects the clicks that count.
	Filter Filter
	// Compare is "previous" to ask for Report.Previous.
	Compare string
}

// period is the range and the buckets that a valid Query asks for. Its times are in the query's zone.
type period struct {
	from, to     time.Time // whole quarter-hours; to is exclusive
	interval     string
	bucketStarts []time.Time // The first may be before from.
}

// bucketIndex returns the index of the bucket that contains a Unix time, which must be in the period.
func (p period) bucketIndex(unixTime int64) int {
	next := sort.Search(len(p.bucketStarts), func(i int) bool { return p.bucketStarts[i].Unix() > unixTime })
	return next - 1
}

// resolve validates the query, applies the defaults, and widens its range to whole quarter-hours.
func (q Query) resolve(now time.Time) (period, error) {
	zone, err := loadZone(q.Zone)
	if err != nil {
		return period{}, err
	}
	from, to, err := q.resolveRange(now, zone)
	if err != nil {
		return period{}, err
	}
	if q.Compare != "" && q.Compare != ComparePrevious {
		return period{}, errs.Invalid("compare", "%.80q is not a comparison; use %s", q.Compare, ComparePrevious)
	}
	interval := cmp.Or(q.Interval, defaultInterval)
	starts, err := listBucketStarts(from, to, interval)
	if err != nil {
		return period{}, err
	}
	return period{from: from, to: to, interval: interval, bucketStarts: starts}, nil
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, errs.Invalid("tz", "%.80q is not a time zone; use an IANA name, such as Europe/Madrid", name)
	}
	return zone, nil
}

// resolveRange returns the bounds of the query as whole quarter-hours in a zone.
func (q Query) resolveRange(now time.Time, zone *time.Location) (from, to time.Time, err error) {
	exactTo := now.Add(time.Nanosecond) // The end is exclusive, and the default range must include the present.
	if q.To != "" {
		exactTo, err = parseBound("to", q.To, zone, 1)
		if err != nil {
			return time.Time{}, time.Time{}, err
		}
	}
	to = exactTo.Add(quarterHour - time.Nanosecond).Truncate(quarterHour).In(zone)
	if q.From == "" {
		return to.Add(-defaultRange), to, nil
	}

	exactFrom, err := parseBound("from", q.From, zone, 0)
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	if !exactFrom.Before(exactTo) {
		end := exactTo.In(zone).Format(time.RFC3339)
		return time.Time{}, time.Time{}, errs.Invalid("from", "must be before the end of the range, %s", end)
	}
	return exactFrom.Truncate(quarterHour).In(zone), to, nil
}

// parseBound parses one end of a range. For a date it returns the start of the day that is dayOffset days later, so
// an offset of 1 gives the end of that date. field names the bound in an error.
func parseBound(field, text string, zone *time.Location, dayOffset int) (time.Time, error) {
	var t time.Time
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		t = startOfDate(date.AddDate(0, 0, dayOffset), zone)
	} else {
		// A "+" that was not escaped in a query string arrives as a space.
		t, err = time.Parse(time.RFC3339, strings.ReplaceAll(text, " ", "+"))
		if err != nil {
			return time.Time{}, errs.Invalid(field,
				"%.80q is not a time; write it as 2027-03-01T00:00:00Z or 2027-03-01", text)
		}
	}
	if t.Year() < minYear || t.Year() > maxYear {
		return time.Time{}, errs.Invalid(field, "must lie between the years 1970 and 9000")
	}
	return t, nil
}

// listBucketStarts returns the start of each bucket that overlaps a range.
func listBucketStarts(from, to time.Time, interval string) ([]time.Time, error) {
	bucketStart, ok := bucketStartFor(interval)
	if !ok {
		return nil, errs.Invalid("interval", "%.80q is not an interval; use hour, day, week or month", interval)
	}
	var starts []time.Time
	for start := bucketStart(from, 0); start.Before(to); start = bucketStart(start, 1) {
		if len(starts) == MaxBuckets {
			return nil, errs.Invalid("interval",
				"the range holds more than %d %ss; shorten it, or use a longer interval", MaxBuckets, interval)
		}
		starts = append(starts, start)
	}
	return starts, nil
}
