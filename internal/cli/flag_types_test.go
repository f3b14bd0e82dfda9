package cli

import (
	"testing"
	"time"

	"atajo/internal/testutil/servicetest"
)

func TestDurationsMayBeWholeDaysOrWeeks(t *testing.T) {
	t.Parallel()
	valid := map[string]time.Duration{"90m": 90 * time.Minute, "7d": 168 * time.Hour, "2w": 336 * time.Hour}
	for text, want := range valid {
		if got, ok := parseDuration(text); !ok || got != want {
			t.Errorf("%q gave %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "7", "d", "0d", "0s", "-1h", "-1d", "1.5d", "1w2d", "106752d", "99999999999w"} {
		if got, ok := parseDuration(text); ok {
			t.Errorf("%q gave %v; want it rejected", text, got)
		}
	}
}

func TestLinkTimeIsLocalUnlessItHasAnOffset(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]time.Time{
		"":                          {},
		"never":                     {},
		"2027-03-01":                time.Date(2027, 3, 1, 0, 0, 0, 0, time.Local),
		"2027-03-01 12:30":          time.Date(2027, 3, 1, 12, 30, 0, 0, time.Local),
		"2027-03-01T12:30:15":       time.Date(2027, 3, 1, 12, 30, 15, 0, time.Local),
		"2027-03-01T12:30:00+02:00": time.Date(2027, 3, 1, 10, 30, 0, 0, time.UTC),
	} {
		var got linkTime
		servicetest.Check(t, got.UnmarshalText([]byte(text)))
		if !time.Time(got).Equal(want) {
			t.Errorf("%q gave %v, want %v", text, time.Time(got), want)
		}
	}
}
