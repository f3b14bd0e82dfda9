package sheet

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Trim removes leading and trailing white space, and the invisible characters that a cell picks up when it is
// copied or padded: NUL, the byte-order mark and the zero-width space.
func Trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' || r == '\u200B'
	})
}

func isBlank(cell string) bool { return Trim(cell) == "" }

// Keyword normalizes a cell for comparison with keywords. It trims the cell, applies Unicode NFKC, converts it to
// lower case, and removes a final period.
func Keyword(cell string) string {
	normalized := norm.NFKC.String(Trim(cell))
	return strings.TrimSuffix(strings.ToLower(normalized), ".")
}

// NoResult is the text that a workbook's cell is given if it has a formula but no stored result.
const NoResult = "#NO RESULT!"

// IsError reports whether a cell is one of a spreadsheet's error values, either in English or as Excel writes it to
// CSV in another language.
func IsError(cell string) bool {
	switch cell {
	case NoResult, "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!",
		"#NV", "#N/D", "#N/B", "#BEZUG!", "#WERT!", "#¡REF!", "#¡VALOR!", "#¿NOMBRE?", "#VALEUR!", "#NOM?":
		return true
	}
	return false
}

// IsNull reports whether a cell in a column of numbers or dates means that there is no value, as "n/a" and "never" do.
func IsNull(cell string) bool {
	switch Keyword(cell) {
	case "", "-", "--", "–", "—", "n/a", "na", "null", "nil", `\n`, "none", "never", "no", "false", "unlimited":
		return true
	}
	return false
}

// ParseBool parses the usual spellings of yes and no in several languages. A cell that IsNull, such as an empty one,
// is false.
func ParseBool(cell string) (value, ok bool) {
	switch Keyword(cell) {
	case "true", "t", "yes", "y", "1", "1.0", "on", "x", "✓", "✔",
		"wahr", "ja", "vrai", "oui", "verdadero", "verdadeiro", "vero", "sí", "si", "sim":
		return true, true
	case "f", "n", "0", "0.0", "off",
		"falsch", "nein", "faux", "non", "falso", "não":
		return false, true
	}
	return false, IsNull(cell)
}

// maxExactFloat is the number below which a float64 represents every integer exactly.
const maxExactFloat = 1 << 53

var (
	// groupedCount matches a whole number with thousands separators and perhaps a fraction of zeros, and captures
	// the whole part. Groups have three digits, or two before the last group, as is the custom in India.
	groupedCount = regexp.MustCompile(`^([1-9]\d{0,2}(?:[,.'’ _]\d{2,3})*[,.'’ _]\d{3})(?:[.,]0{1,2})?$`)
	// decimalNumber matches a number without a sign or thousands separators, perhaps with an exponent.
	decimalNumber = regexp.MustCompile(`^\d+(?:[.,]\d*)?(?:e[+-]?\d+)?$`)
)

// ParseCount parses a whole number that is not negative. Since a count has no fraction, "1.204" and "1,204" both
// mean 1204.
func ParseCount(cell string) (int64, bool) {
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return n, n >= 0
	}
	text := strings.TrimPrefix(Keyword(cell), "+")
	if match := groupedCount.FindStringSubmatch(text); match != nil {
		groups := strings.FieldsFunc(match[1], func(r rune) bool { return !unicode.IsDigit(r) })
		text = strings.Join(groups, "")
	}
	n, ok := parseDecimal(text)
	return int64(n), ok && n == math.Trunc(n) && n < maxExactFloat
}

// parseDecimal parses a number whose decimal separator is either a point or a comma.
func parseDecimal(text string) (float64, bool) {
	if !decimalNumber.MatchString(text) {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return n, err == nil
}
