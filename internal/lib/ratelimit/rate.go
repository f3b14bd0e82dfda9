// Package ratelimit enforces rate limits with token buckets.
//
// A [Rate] is a limit such as "3000/m", in the form that flags take. [Buckets] enforces a Rate in bounded memory,
// with one bucket for each key. [AddressKeys] turns a client's IP address into such keys. [Slots] limits
// concurrency for each key.
package ratelimit

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Rate allows N events in each period of length Per. All N may happen at once, as a burst. The zero Rate is off,
// which means that it allows everything.
type Rate struct {
	N   int
	Per time.Duration
}

// Off reports whether the rate sets no limit.
func (r Rate) Off() bool { return r.N <= 0 || r.Per <= 0 }

// String returns the rate in the form that UnmarshalText parses, such as "3000/m" or "off". A period that is not
// exactly one unit is written as a duration, as in "5/10s", which UnmarshalText does not accept.
func (r Rate) String() string {
	if r.Off() {
		return "off"
	}
	for _, unit := range [...]string{"s", "m", "h", "d"} {
		if unitDuration(unit) == r.Per {
			return fmt.Sprintf("%d/%s", r.N, unit)
		}
	}
	return fmt.Sprintf("%d/%s", r.N, r.Per)
}

// Exceeds reports whether r allows all that other allows, and more. A limit of r then adds nothing to one of other.
func (r Rate) Exceeds(other Rate) bool {
	if r.Off() || other.Off() {
		return !other.Off()
	}
	refillsAsFast := float64(r.N)*float64(other.Per) >= float64(other.N)*float64(r.Per)
	return r != other && r.N >= other.N && refillsAsFast
}

// ParseRate returns the rate that UnmarshalText reads from text.
func ParseRate(text string) (Rate, error) {
	var rate Rate
	err := rate.UnmarshalText([]byte(text))
	return rate, err
}

// UnmarshalText parses "off", or a count of at least 1 followed by "/s", "/m", "/h" or "/d". If it returns an
// error, r is unchanged.
func (r *Rate) UnmarshalText(text []byte) error {
	if string(text) == "off" {
		*r = Rate{}
		return nil
	}
	count, unit, _ := strings.Cut(string(text), "/")
	n, err := strconv.Atoi(count)
	per := unitDuration(unit)
	if err != nil || n < 1 || per == 0 {
		return fmt.Errorf("%.40q is not a rate; write N/s, N/m, N/h or N/d with a whole N of 1 or more, or off", text)
	}
	*r = Rate{N: n, Per: per}
	return nil
}

// unitDuration returns the length of a unit, or 0 if the unit is unknown.
func unitDuration(unit string) time.Duration {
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
