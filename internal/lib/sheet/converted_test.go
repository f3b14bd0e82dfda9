package sheet_test

import (
	"testing"

	"atajo/internal/lib/sheet"
)

func TestEscapeTextMarksOnlyWhatASpreadsheetWouldChange(t *testing.T) {
	t.Parallel()
	for _, cell := range []string{
		"=1+1", "@a", "-", "'a", "00123", "12e45", "1E+5", "123456789012", "1.50", "1,000", "50%", "(12)", "$5",
		"1-2", "1/2", "2027-03-01", "2027-03-01T10:00", "9am", "SEPT2", "1 March 2027", "TRUE", "false",
	} {
		if got := sheet.EscapeText(cell); got != "'"+cell {
			t.Errorf("%q became %q; want an apostrophe before it", cell, got)
		}
	}
	for _, cell := range []string{
		"", "0", "2027", "12345678901", "sale", "e", "March", "spring2027", "a1B2c3d", "ma1", "(direct)", "Köln",
		"163.com", "https://1.example/2", "c_00012e45", "v_12e45000",
	} {
		if got := sheet.EscapeText(cell); got != cell {
			t.Errorf("%q became %q; want it unchanged", cell, got)
		}
	}
}
