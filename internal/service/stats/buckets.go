package stats

import "time"

// bucketStartFunc returns the start of a bucket, in the time zone of t. With an offset of 0 that is the bucket that
// contains t, and with an offset of 1 it is the next one.
type bucketStartFunc func(t time.Time, offset int) time.Time

// bucketStartFor returns the bucketStartFunc for an interval. ok is false if there is no such interval.
func bucketStartFor(interval string) (f bucketStartFunc, ok bool) {
	switch interval {
	case "hour":
		return startOfHour, true
	case "day":
		return startOfDay, true
	case "week":
		return startOfWeek, true
	case "month":
		return startOfMonth, true
	default:
		return nil, false
	}
}

// startOfHour requires t to be a whole quarter-hour. It searches in steps of that length, because in some zones the
// clocks change by half an hour.
func startOfHour(t time.Time, offset int) time.Time {
	step := -quarterHour
	if offset > 0 {
		step = quarterHour
		t = t.Add(step)
	}
	for time.Duration(t.Minute())*time.Minute >= quarterHour {
		t = t.Add(step)
	}
	return t
}

func startOfDay(t time.Time, offset int) time.Time {
	return startOfDate(calendarDate(t).AddDate(0, 0, offset), t.Location())
}

// startOfWeek starts each week on Monday.
func startOfWeek(t time.Time, offset int) time.Time {
	const daysPerWeek = 7
	daysSinceMonday := int(t.Weekday()-time.Monday+daysPerWeek) % daysPerWeek
	return startOfDate(calendarDate(t).AddDate(0, 0, daysPerWeek*offset-daysSinceMonday), t.Location())
}

func startOfMonth(t time.Time, offset int) time.Time {
	firstOfMonth := calendarDate(t).AddDate(0, 0, 1-t.Day())
	return startOfDate(firstOfMonth.AddDate(0, offset, 0), t.Location())
}

// calendarDate returns the date of t in its own zone. The date is represented as midnight in UTC, so that clock
// changes do not affect arithmetic on it.
func calendarDate(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// startOfDate returns the first instant at which a zone has reached a calendar date. That is not always what
// time.Date returns for 00:00, because where the clocks change at midnight, that time occurs twice or not at all.
func startOfDate(date time.Time, zone *time.Location) time.Time {
	t := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	for calendarDate(t).Before(date) {
		t = t.Add(quarterHour)
	}
	for !calendarDate(t.Add(-quarterHour)).Before(date) {
		t = t.Add(-quarterHour)
	}
	return t
}
