// Package ratelimit describes rates, and enforces them in memory with one token
// bucket for each key.
package ratelimit

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Rate allows N events in each period, all at once if need be. The zero Rate is
// off: it allows everything.
type Rate struct {
	N   int
	Per time.Duration
}

// Off reports whether the rate sets no limit.
func (r Rate) Off() bool { return r.N <= 0 || r.Per <= 0 }

// String returns the rate as UnmarshalText reads it, such as "3000/m" or "off".
// A period that has no letter is written as a duration.
func (r Rate) String() string {
	if r.Off() {
		return "off"
	}
	for _, unit := range [...]string{"s", "m", "h", "d"} {
		if period(unit) == r.Per {
			return fmt.Sprintf("%d/%s", r.N, unit)
		}
	}
	return fmt.Sprintf("%d/%s", r.N, r.Per)
}

// UnmarshalText reads "off", or a count of at least 1 followed by "/s", "/m",
// "/h" or "/d". An error leaves r as it was.
func (r *Rate) UnmarshalText(text []byte) error {
	if string(text) == "off" {
		*r = Rate{}
		return nil
	}
	count, unit, _ := strings.Cut(string(text), "/")
	n, err := strconv.Atoi(count)
	if err != nil || n < 1 || period(unit) == 0 {
		return fmt.Errorf("%.40q is not a rate; write N/s, N/m, N/h or N/d with a whole N of 1 or more, or off", text)
	}
	*r = Rate{N: n, Per: period(unit)}
	return nil
}

// period returns the length of a unit, or 0 for an unknown one.
func period(unit string) time.Duration {
	switch unit {
	case "s":
		return time.Second
	case "m":
		return time.Minute
	case "h":
		return time.Hour
	case "d":
		return day
	default:
		return 0
	}
}
