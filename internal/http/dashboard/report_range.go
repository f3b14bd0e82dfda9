package dashboard

import (
	"cmp"
	"time"

	"atajo/internal/service/stats"
)

const defaultPresetKey = "30d"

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
		thisHour := now.Add(-time.Duration(now.Minute()) * time.Minute)
		return thisHour.Add(-time.Duration(earlier) * time.Hour).Format(time.RFC3339)
	}
}

// parseRange returns the query for the range that the user chose, in the time zone of now. Dates in the form take
// precedence over a preset, and presetKey is then empty.
func parseRange(f *form, now time.Time) (query stats.Query, presetKey string) {
	query = stats.Query{From: f.Get("from"), To: f.Get("to"), Zone: now.Location().String()}
	if query.From != "" || query.To != "" {
		query.Interval = intervalBetween(query.From, cmp.Or(query.To, now.Format(time.DateOnly)))
		return query, ""
	}

	presetKey = cmp.Or(f.Get("range"), defaultPresetKey)
	for _, preset := range rangePresets() {
		if preset.Key == presetKey {
			query.From = preset.start(now)
			query.Interval = preset.interval
		}
	}
	return query, presetKey
}

// intervalBetween returns the interval that suits a range of dates, or "" for the default of package stats. That
// package also supplies a missing start, and reports a malformed date.
func intervalBetween(fromDate, toDate string) string {
	from, err := time.Parse(time.DateOnly, fromDate)
	if err != nil {
		return ""
	}
	to, _ := time.Parse(time.DateOnly, toDate)
	days := to.Sub(from).Hours() / 24
	switch {
	case days < hourlyBelowDays:
		return "hour"
	case days > monthlyAboveDays:
		return "month"
	case days > weeklyAboveDays:
		return "week"
	default:
		return ""
	}
}
