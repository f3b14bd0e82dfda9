package sheet

import "strings"

// ByteOrderMark makes Excel read a CSV file that starts with it as UTF-8.
const ByteOrderMark = "\uFEFF"

// EscapeFormula prevents CSV injection. It puts an apostrophe before a cell that a spreadsheet might otherwise run
// as a formula. UnescapeFormula reverses it.
func EscapeFormula(cell string) string {
	if needsEscape(cell) {
		return "'" + cell
	}
	return cell
}

// UnescapeFormula removes the apostrophe that EscapeFormula adds. It also unwraps a cell such as ="007", which is
// how some programs keep a spreadsheet from dropping leading zeros.
func UnescapeFormula(cell string) string {
	if inner, ok := strings.CutPrefix(cell, `="`); ok && strings.Index(inner, `"`) == len(inner)-1 {
		return strings.TrimSuffix(inner, `"`)
	}
	if rest, ok := strings.CutPrefix(cell, "'"); ok && needsEscape(rest) {
		return rest
	}
	return cell
}

// needsEscape reports whether a cell starts with a character that can begin a formula. It skips apostrophes first,
// so that text which merely looks escaped, such as '=1, is escaped too and survives a round trip.
func needsEscape(cell string) bool {
	return strings.IndexAny(strings.TrimLeft(cell, "'"), "=+-@ \t\r\n") == 0
}

// EscapeText is EscapeFormula for a cell that must stay text. It also puts an apostrophe before one that a
// spreadsheet would show as something else, such as 00123, 12e45 or 1-2, and before one that starts with an
// apostrophe. Removing one leading apostrophe therefore restores any cell.
func EscapeText(cell string) string {
	if strings.HasPrefix(cell, "'") || needsEscape(cell) || wouldBeConverted(cell) {
		return "'" + cell
	}
	return cell
}
