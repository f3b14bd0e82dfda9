package sheet

import (
	"strings"
	"testing"
	"time"
)

func inRange(t time.Time) bool { return t.UTC().Year() >= 1970 && t.UTC().Year() <= 9999 }

func TestDatesAreReadInEverySpelling(t *testing.T) {
	calendar := DateParser{Order: DayFirst, Zone: time.UTC, InRange: inRange}
	for want, cells := range map[string][]string{
		"2024-03-25 00:00:00": {
			"2024-03-25", "2024/3/25", "20240325", "25.03.2024", "25/3/24", "25-Mar-24", "25. 03. 2024", "March 25th, 2024", "45376",
			"2024年3月25日", "25 Mar 2024 12:00 AM",
		},
		"2024-03-25 14:30:00": {
			"2024-03-25T14:30:00Z", "2024-03-25T14:30", "2024-03-25 15:30:00+0100", "2024-03-25 09:30:00-05", "2024-03-25 14:30:00 UTC",
			"2024-03-25 14:30:00.000 +0000 UTC", "20240325T143000Z", "25/03/2024 2:30 p.m.", "Mar 25, 2024 at 2:30\u202fPM",
			"Mon, 25 Mar 2024 14:30:00 GMT", "Mon Mar 25 14:30:00 2024", "Mon Mar 25 2024 15:30:00 GMT+0100 (Central European Time)",
			"1711377000", "1711377000000", "1.711377E+09", "45376.6041666667", "45376,6041666667",
		},
		"0001-01-01 00:00:00": {"", "0", "0.0", "never", "NULL", "0000-00-00 00:00:00"},
		"refused":             {"31/02/2024", "03/25/2024", "2024-03-25 25:00", "2024-03-25 14:30 IST", "7", "2024", "soon", "-5", "1969-12-31"},
	} {
		for _, cell := range cells {
			got := "refused"
			if parsed, _, ok := calendar.ParseTime(cell); ok {
				got = parsed.UTC().Format(time.DateTime)
			}
			if got != want {
				t.Errorf("%q: got %s, want %s", cell, got, want)
			}
		}
	}
}

func TestCountsAreReadInEverySpelling(t *testing.T) {
	for _, cell := range []string{"1204", "1,204", "1.204", "1 204", "1\u00a0204", "1'204", "1204.0", "1.204,00", "1.204E+03", "1,204e3", "１２０４", "+1204"} {
		if n, ok := ParseCount(cell); n != 1204 || !ok {
			t.Errorf("%q: got %d, %t", cell, n, ok)
		}
	}
	for _, cell := range []string{"1.2K", "-1", "1.5", "12,34", "NaN", "1e99", "#REF!"} {
		if n, ok := ParseCount(cell); ok {
			t.Errorf("%q: got %d, want a refusal", cell, n)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"=1+1", "'=1", "''", " -", "25/3/24 1:02 pm +1", "1,204"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if text := EscapeFormula(cell); UnescapeFormula(text) != cell || strings.IndexAny(text, "=+-@\t\r") == 0 {
			t.Errorf("as text it is %q, which comes back as %q", text, UnescapeFormula(text))
		}
		if n, ok := ParseCount(cell); ok && n < 0 {
			t.Errorf("the count is %d", n)
		}
		if parsed, _, ok := (DateParser{Zone: time.UTC, InRange: inRange}).ParseTime(cell); ok && !parsed.IsZero() && !inRange(parsed) {
			t.Errorf("the time is %v", parsed)
		}
	})
}
