package sheet

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Trim removes the white space and the invisible characters that a cell picks
// up when it is copied or padded.
func Trim(cell string) string {
	return strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == 0 || r == '\uFEFF' || r == '\u200B' })
}

func isBlank(cell string) bool { return Trim(cell) == "" }

var (
	bareHost    = regexp.MustCompile(`^(?:[\pL\pN-]+\.)+\pL{2,}(?::\d+)?$`)
	otherScheme = regexp.MustCompile(`^[a-z][a-z0-9+.-]*:[^\s:]`)
)

// IsURL reports whether a cell begins with http:// or https://.
func IsURL(cell string) bool {
	scheme, _, found := strings.Cut(Trim(cell), "://")
	return found && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}

// HasHost is IsURL, but also takes a URL without its scheme, such as "bit.ly/abc".
func HasHost(cell string) bool {
	host, _, hasPath := strings.Cut(Trim(cell), "/")
	return IsURL(cell) || ((hasPath || strings.HasPrefix(host, "www.")) && bareHost.MatchString(host))
}

// LacksScheme reports whether a cell begins with a host name, as a URL without its scheme does.
func LacksScheme(cell string) bool {
	if IsURL(cell) {
		return false
	}
	end := strings.IndexAny(cell+"/", "/?#")
	return bareHost.MatchString(cell[:end])
}

// IsHTTPStatus reports whether a cell is a status that a redirect rule may have.
func IsHTTPStatus(cell string) bool {
	switch strings.TrimSuffix(cell, "!") {
	case "200", "301", "302", "303", "304", "307", "308", "401", "403", "404", "410", "451":
		return true
	}
	return false
}

// NoResult is the text of a workbook's cell whose formula has no stored result.
const NoResult = "#NO RESULT!"

// IsError reports whether a cell is one of a spreadsheet's error values, in
// English or as Excel writes it to CSV in another language.
func IsError(cell string) bool {
	switch cell {
	case NoResult, "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!",
		"#NV", "#N/D", "#N/B", "#BEZUG!", "#WERT!", "#¡REF!", "#¡VALOR!", "#¿NOMBRE?", "#VALEUR!", "#NOM?":
		return true
	}
	return false
}

// Keyword returns a cell in the form in which keywords are compared.
func Keyword(cell string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(Trim(cell))), ".")
}

// ByteOrderMark at the start of a CSV file makes Excel read it as UTF-8.
const ByteOrderMark = "\uFEFF"

// EscapeFormula keeps a spreadsheet from running a cell as a formula. UnescapeFormula undoes it.
func EscapeFormula(cell string) string {
	if needsGuard(cell) {
		return "'" + cell
	}
	return cell
}

// UnescapeFormula removes the apostrophe that keeps a cell from being a formula, and the
// formula that keeps the zeros of a cell such as ="007".
func UnescapeFormula(cell string) string {
	if inner, ok := strings.CutPrefix(cell, `="`); ok && strings.Index(inner, `"`) == len(inner)-1 {
		return strings.TrimSuffix(inner, `"`)
	}
	if rest, ok := strings.CutPrefix(cell, "'"); ok && needsGuard(rest) {
		return rest
	}
	return cell
}

// needsGuard looks past apostrophes, so that text which begins with one comes back whole.
func needsGuard(cell string) bool {
	return strings.IndexAny(strings.TrimLeft(cell, "'"), "=+-@ \t\r\n") == 0
}

// IsNull reports whether a cell in a column of numbers or dates stands for no value.
func IsNull(cell string) bool {
	switch Keyword(cell) {
	case "", "-", "--", "–", "—", "n/a", "na", "null", "nil", `\n`, "none", "never", "no", "false", "unlimited":
		return true
	}
	return false
}

// ParseBool reads the usual spellings of yes and no. An empty cell is no.
func ParseBool(cell string) (value, ok bool) {
	switch Keyword(cell) {
	case "true", "t", "yes", "y", "1", "1.0", "on", "x", "✓", "✔", "wahr", "ja", "vrai", "oui", "verdadero", "verdadeiro", "vero", "sí", "si", "sim":
		return true, true
	case "f", "n", "0", "0.0", "off", "falsch", "nein", "faux", "non", "falso", "não":
		return false, true
	}
	return false, IsNull(cell)
}

var (
	// Groups of three, or India's of two before the last.
	groupedCount = regexp.MustCompile(`^([1-9]\d{0,2}(?:[,.'’ _]\d{2,3})*[,.'’ _]\d{3})(?:[.,]0{1,2})?$`)
	decimal      = regexp.MustCompile(`^\d+(?:[.,]\d*)?(?:e[+-]?\d+)?$`)
)

// ParseCount reads a whole number that is not negative. That it is whole settles
// what "1.204" and "1,204" mean.
func ParseCount(cell string) (int64, bool) {
	if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
		return n, n >= 0
	}
	text := strings.TrimPrefix(Keyword(cell), "+")
	if grouped := groupedCount.FindStringSubmatch(text); grouped != nil {
		text = strings.Join(strings.FieldsFunc(grouped[1], func(r rune) bool { return !unicode.IsDigit(r) }), "")
	}
	n, ok := parseDecimal(text)
	return int64(n), ok && n == math.Trunc(n) && n < 1<<53
}

// parseDecimal takes a point or a comma before the fraction.
func parseDecimal(text string) (float64, bool) {
	if !decimal.MatchString(text) {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return n, err == nil
}
