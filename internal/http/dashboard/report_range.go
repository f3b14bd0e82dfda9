package dashboard

import (
	"cmp"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/service/stats"
)

const defaultPresetKey = "30d"

// These apply to the dates that the user enters. They lie within what package stats accepts, whose errors are worded
// for the API.
const (
	firstYear        = 1970
	maxRangeYears    = 100
	defaultRangeDays = 30 // For a range that has only a last day.
)

// For dates that the user entered, these lengths of the range choose the interval that one column of the chart covers.
const (
	hourlyBelowDays  = 3
	weeklyAboveDays  = 120
	monthlyAboveDays = 730
)

// rangePreset is a range of time that the user can choose with one click. It ends now, and begins at the start of an
// interval, so that the first column of the chart is complete.
type rangePreset struct {
	Key   string // The value of the query parameter "range".
	Label string

	interval  string // "hour", "day" or "month".
	intervals int    // How many the range covers, including the current one.
}

func rangePresets() []rangePreset {
	return []rangePreset{
		{Key: "24h", Label: "24 hours", interval: "hour", intervals: 24},
		{Key: "7d", Label: "7 days", interval: "day", intervals: 7},
		{Key: "30d", Label: "30 days", interval: "day", intervals: 30},
		{Key: "90d", Label: "90 days", interval: "day", intervals: 90},
		{Key: "12m", Label: "12 months", interval: "month", intervals: 12},
	}
}

// start returns the beginning of the range, in the format of stats.Query.From.
func (p rangePreset) start(now time.Time) string {
	earlier := p.intervals - 1
	switch p.interval {
	case "month":
		return now.AddDate(0, -earlier, 1-now.Day()).Format(time.DateOnly)
	case "day":
		return now.AddDate(0, 0, -earlier).Format(time.DateOnly)
	default:
		thisHour := now.Truncate(time.Minute).Add(-time.Duration(now.Minute()) * time.Minute)
		return thisHour.Add(-time.Duration(earlier) * time.Hour).Format(time.RFC3339)
	}
}

// parseRange returns the query for the range that the user chose, in the time zone of now. presetKey is empty if they
// entered dates. An error names the input that caused it.
func parseRange(f *form, now time.Time) (query stats.Query, presetKey string, err error) {
	if f.Get("from") != "" || f.Get("to") != "" {
		query, err = parseDates(f, now)
		return query, "", err
	}
	presetKey = cmp.Or(f.Get("range"), defaultPresetKey)
	for _, preset := range rangePresets() {
		if preset.Key == presetKey {
			query = stats.Query{From: preset.start(now), Interval: preset.interval, Zone: now.Location().String()}
			return query, presetKey, nil
		}
	}
	return stats.Query{}, "", errs.Invalid("range", "there is no range %.40q; choose one of those above", presetKey)
}

// parseDates returns the query for the inputs "from" and "to", of which one may be empty.
func parseDates(f *form, now time.Time) (stats.Query, error) {
	if f.Get("range") != "" {
		return stats.Query{}, errs.Invalid("range", "the address asks for two ranges at once; choose one above")
	}
	// Dates are held as midnight in UTC, so that clock changes do not affect arithmetic on them.
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	last, err := parseDate(f, "to", today)
	if err != nil {
		return stats.Query{}, err
	}
	first, err := parseDate(f, "from", earlierOf(last, today).AddDate(0, 0, 1-defaultRangeDays))
	if err != nil {
		return stats.Query{}, err
	}

	switch {
	case first.After(today):
		return stats.Query{}, errs.Invalid("from", "this day is still to come; choose today, %s, or an earlier day",
			today.Format(dayLayout))
	case last.Before(first):
		return stats.Query{}, errs.Invalid("to", "the range ends before it starts; choose %s or a later day",
			first.Format(dayLayout))
	case last.After(first.AddDate(maxRangeYears, 0, 0)):
		return stats.Query{}, errs.Invalid("to", "the range is longer than %d years; choose an earlier day",
			maxRangeYears)
	}
	return stats.Query{
		From:     first.Format(time.DateOnly),
		To:       last.Format(time.DateOnly),
		Interval: intervalBetween(first, last),
		Zone:     now.Location().String(),
	}, nil
}

// parseDate returns the date in an input, or fallback if the input is empty.
func parseDate(f *form, name string, fallback time.Time) (time.Time, error) {
	text := f.Get(name)
	if text == "" {
		return fallback, nil
	}
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return time.Time{}, errs.Invalid(name, "there is no date %.40q; choose a day from the calendar", text)
	}
	if date.Year() < firstYear {
		return time.Time{}, errs.Invalid(name, "choose a day in %d or later", firstYear)
	}
	return date, nil
}

func earlierOf(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// intervalBetween returns the interval that suits a range of dates.
func intervalBetween(first, last time.Time) string {
	days := last.Sub(first).Hours() / 24
	switch {
	case days < hourlyBelowDays:
		return "hour"
	case days > monthlyAboveDays:
		return "month"
	case days > weeklyAboveDays:
		return "week"
	default:
		return "day"
	}
}

// daysOf returns the first and the last day of a query from parseRange.
func daysOf(query stats.Query, now time.Time) (first, last time.Time) {
	day := func(bound string) time.Time {
		// parseRange writes each bound as a valid date, which a time may follow.
		date, _ := time.Parse(time.DateOnly, bound[:len(time.DateOnly)])
		return date
	}
	return day(query.From), day(cmp.Or(query.To, now.Format(time.DateOnly)))
}
