package stats

import (
	"time"

	"atajo/internal/core/errs"
)

// Range is a range of time for single clicks. Unlike that of a report, it is not widened to quarter-hours.
type Range struct {
	From, To int64 // Unix seconds, as in a click.Selection; To is exclusive
	Zone     *time.Location
}

// ParseRange parses the values that a Query has in From, To and Zone. Without from the range starts in 1970, and
// without to it ends after any click. A fraction of a second is rounded outwards.
func ParseRange(from, to, zoneName string) (Range, error) {
	zone, err := loadZone(zoneName)
	if err != nil {
		return Range{}, err
	}
	start := time.Unix(0, 0)
	if from != "" {
		start, err = parseBound("from", from, zone, 0)
		if err != nil {
			return Range{}, err
		}
	}
	end := time.Date(maxYear+2, time.January, 1, 0, 0, 0, 0, time.UTC)
	if to != "" {
		end, err = parseBound("to", to, zone, 1)
		if err != nil {
			return Range{}, err
		}
	}
	if from != "" && !start.Before(end) {
		return Range{}, errs.Invalid("from",
			"must be before the end of the range, %s", end.In(zone).Format(time.RFC3339))
	}
	return Range{From: start.Unix(), To: end.Add(time.Second - time.Nanosecond).Unix(), Zone: zone}, nil
}

// ParseBounds parses two ends of a range as ParseRange does, but does not round them. An empty text gives the zero
// time, and end is exclusive. Errors name the fields fromField, toField and tz.
func ParseBounds(fromField, from, toField, to, zoneName string) (start, end time.Time, err error) {
	zone, err := loadZone(zoneName)
	if err == nil && from != "" {
		start, err = parseBound(fromField, from, zone, 0)
	}
	if err == nil && to != "" {
		end, err = parseBound(toField, to, zone, 1)
	}
	if err == nil && to != "" && !start.Before(end) {
		err = errs.Invalid(fromField, "must be before the end of the range, %s", end.In(zone).Format(time.RFC3339))
	}
	return start, end, err
}
