package stats

import "time"

// bucketing returns a function that finds the start of the bucket that holds t
// (ahead = 0) or of the next one (ahead = 1), in t's zone. Weeks start on Monday.
func bucketing(interval string) (startOf func(t time.Time, ahead int) time.Time, ok bool) {
	switch interval {
	case "hour":
		return startOfHour, true
	case "day":
		return func(t time.Time, ahead int) time.Time {
			return startOfDate(dateOf(t).AddDate(0, 0, ahead), t.Location())
		}, true
	case "week":
		return func(t time.Time, ahead int) time.Time {
			sinceMonday := (int(t.Weekday()) + 6) % 7
			return startOfDate(dateOf(t).AddDate(0, 0, 7*ahead-sinceMonday), t.Location())
		}, true
	case "month":
		return func(t time.Time, ahead int) time.Time {
			return startOfDate(dateOf(t).AddDate(0, 0, 1-t.Day()).AddDate(0, ahead, 0), t.Location())
		}, true
	default:
		return nil, false
	}
}

// startOfHour steps by quarter-hours, because clocks change by half an hour in
// some zones.
func startOfHour(t time.Time, ahead int) time.Time {
	step := -quarter
	if ahead > 0 {
		step = quarter
		t = t.Add(step)
	}
	for t.Minute() >= 15 {
		t = t.Add(step)
	}
	return t
}

// dateOf returns the date on the wall at t, as that date's midnight in UTC.
func dateOf(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// startOfDate returns the first instant at which a zone has reached a date.
// Where clocks change at midnight, that hour comes twice or not at all.
func startOfDate(date time.Time, zone *time.Location) time.Time {
	t := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	for dateOf(t).Before(date) {
		t = t.Add(quarter)
	}
	for !dateOf(t.Add(-quarter)).Before(date) {
		t = t.Add(-quarter)
	}
	return t
}
