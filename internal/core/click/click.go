package click

import "atajo/internal/core/link"

// These are lengths of time in seconds. Every offset from UTC in use is a whole
// number of quarter-hours, so quarter-hour counts can be summed exactly in any
// time zone.
const (
	QuarterSeconds = 15 * 60
	HourSeconds    = 60 * 60
	DaySeconds     = 24 * HourSeconds
)

// MicrosPerSecond converts between the times of aggregates and those of single clicks.
const MicrosPerSecond = 1_000_000

// Click is one visit that was redirected.
type Click struct {
	Route  *link.Route
	At     int64  // Unix seconds
	Micros int32  // the microseconds since At, which keep the clicks of one second in order
	Target string // empty unless the link has rules or a split

	// Bot is the name of the program that made the click, or empty if a person
	// made it. The fields below are ignored for a bot.
	Bot string

	Visitor  VisitorHash
	Referrer string
	Country  string
	City     string
	Language string
	Browser  string
	System   string
	Device   string
	// UTM holds the values from the visit's own query. For each one that is empty,
	// a Batcher takes that of the target.
	UTM UTM
}

// Floor rounds the Unix time t down to a multiple of span, which is in seconds.
// It also rounds down if t is negative.
func Floor(t, span int64) int64 {
	return t - (t%span+span)%span
}
