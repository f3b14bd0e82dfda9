package sheet

import (
	"strings"
	"testing"
	"time"
)

func TestParseCountAcceptsCommonFormatsAndRejectsTheRest(t *testing.T) {
	for _, cell := range []string{
		"1204", "1,204", "1.204", "1 204", "1\u00a0204", "1'204", "1204.0", "1.204,00", "1.204E+03", "1,204e3",
		"１２０４", "+1204",
	} {
		if n, ok := ParseCount(cell); n != 1204 || !ok {
			t.Errorf("%q: got %d, %t; want 1204", cell, n, ok)
		}
	}
	for _, cell := range []string{"1.2K", "-1", "1.5", "12,34", "NaN", "1e99", "#REF!"} {
		if n, ok := ParseCount(cell); ok {
			t.Errorf("%q: got %d; want it rejected", cell, n)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"=1+1", "'=1", "''", " -", "25/3/24 1:02 pm +1", "1,204"} {
		f.Add(seed)
	}
	parser := DateParser{Zone: time.UTC, InRange: inTestRange}
	f.Fuzz(func(t *testing.T, cell string) {
		escaped := EscapeFormula(cell)
		if strings.IndexAny(escaped, "=+-@\t\r") == 0 {
			t.Errorf("the escaped cell %q can still be a formula", escaped)
		}
		if unescaped := UnescapeFormula(escaped); unescaped != cell {
			t.Errorf("the escaped cell %q unescapes to %q", escaped, unescaped)
		}
		if n, ok := ParseCount(cell); ok && n < 0 {
			t.Errorf("the count %d is negative", n)
		}
		if parsed, _, ok := parser.ParseTime(cell); ok && !parsed.IsZero() && !inTestRange(parsed) {
			t.Errorf("the time %v is out of range", parsed)
		}
	})
}
