package sheet

import (
	"testing"
	"time"
)

// inTestRange accepts the years from 1970 to 9999.
func inTestRange(t time.Time) bool {
	year := t.UTC().Year()
	return year >= 1970 && year <= 9999
}

func TestParseTimeAcceptsCommonFormatsAndRejectsTheRest(t *testing.T) {
	const rejected = "rejected"
	parser := DateParser{Order: DayFirst, Zone: time.UTC, InRange: inTestRange}
	for want, cells := range map[string][]string{
		"2024-03-25 00:00:00": {
			"2024-03-25", "2024/3/25", "20240325", "25.03.2024", "25/3/24", "25-Mar-24", "25. 03. 2024",
			"March 25th, 2024", "45376", "2024年3月25日", "25 Mar 2024 12:00 AM",
		},
		"2024-03-25 14:30:00": {
			"2024-03-25T14:30:00Z", "2024-03-25T14:30", "2024-03-25 15:30:00+0100", "2024-03-25 09:30:00-05",
			"2024-03-25 14:30:00 UTC", "2024-03-25 14:30:00.000 +0000 UTC", "20240325T143000Z",
			"25/03/2024 2:30 p.m.", "Mar 25, 2024 at 2:30\u202fPM",
			"Mon, 25 Mar 2024 14:30:00 GMT", "Mon Mar 25 14:30:00 2024",
			"Mon Mar 25 2024 15:30:00 GMT+0100 (Central European Time)",
			"1711377000", "1711377000000", "1.711377E+09", "45376.6041666667", "45376,6041666667",
		},
		"0001-01-01 00:00:00": {"", "0", "0.0", "never", "NULL", "0000-00-00 00:00:00"},
		rejected: {
			"31/02/2024", "03/25/2024", "2024-03-25 25:00", "2024-03-25 14:30 IST", "7", "2024", "soon", "-5",
			"1969-12-31",
		},
	} {
		for _, cell := range cells {
			got := rejected
			if parsed, _, ok := parser.ParseTime(cell); ok {
				got = parsed.UTC().Format(time.DateTime)
			}
			if got != want {
				t.Errorf("%q: got %s, want %s", cell, got, want)
			}
		}
	}
}

func TestParseTimeLeavesTheRangeToTheCaller(t *testing.T) {
	for _, cell := range []string{"1969-12-31", "1969-12-31T12:00:00Z"} {
		if parsed, _, ok := (DateParser{Zone: time.UTC}).ParseTime(cell); !ok || parsed.Year() != 1969 {
			t.Errorf("%q without a range: got %v, %t", cell, parsed, ok)
		}
		if parsed, _, ok := (DateParser{Zone: time.UTC, InRange: inTestRange}).ParseTime(cell); ok {
			t.Errorf("%q is out of range, but was parsed as %v", cell, parsed)
		}
	}
}
