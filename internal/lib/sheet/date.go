package sheet

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// Order says whether the day or the month comes first in a date such as 03/04/2024.
type Order uint8

// These are the orders of day and month. The zero Order means that the order is unknown.
const (
	DayFirst Order = 1 + iota
	MonthFirst
)

// DateParser parses the dates in cells. Its fields supply what the text of a date leaves open.
type DateParser struct {
	// Order is the order of day and month in a date that ends with its year. If it is 0, such a date is parsed only
	// if its day and month are equal.
	Order Order
	// Zone is the time zone of a date that has no offset. It is required.
	Zone *time.Location
	// Workbook allows serial dates up to the year 9999. Otherwise they end with 2099, since a larger number in a
	// text file is unlikely to be one.
	Workbook bool
	// Since1904 makes serial dates count from 1904. See Table.Since1904.
	Since1904 bool
	// InRange reports whether the caller accepts a time. If it is nil, every time is accepted.
	InRange func(time.Time) bool
}

var (
	// yearLastDate matches the start of a numeric date that ends with its year, and captures its first two numbers.
	yearLastDate = regexp.MustCompile(`^(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(?:\d\d|\d{4})(?:\D|$)`)
	// dateFiller matches the parts of an upper-case date that are ignored.
	dateFiller = regexp.MustCompile(
		`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*` + // a weekday
			`|\(.*\)$` + // a final remark in parentheses, such as the name of a time zone
			`| (?:AT|OF|-) ` + // a word between two parts
			`|(\d)(?:ST|ND|RD|TH)\b`) // an ordinal suffix, whose digit is captured so that it can be kept
	// clockStart matches the start of a time of day, with the character that separates it from the date.
	clockStart = regexp.MustCompile(`[T _]\d{1,2}:\d\d`)
)

// PossibleOrders reports in which orders a date that begins with its day and month is valid. Both results are false
// if the cell is no such date, or if the order makes no difference.
func PossibleOrders(cell string) (dayFirst, monthFirst bool) {
	const maxDay, maxMonth = 31, 12
	// Most cells are not such dates, and this check rules them out faster than the regular expression.
	if len(cell) < len("1/2/24") || !strings.ContainsAny(cell[1:4], "-/.") {
		return false, false
	}
	match := yearLastDate.FindStringSubmatch(cell)
	if match == nil {
		return false, false
	}
	first, _ := strconv.Atoi(match[1]) // The pattern allows only digits.
	second, _ := strconv.Atoi(match[2])
	if first == second || min(first, second) < 1 || max(first, second) > maxDay {
		return false, false
	}
	return second <= maxMonth, first <= maxMonth
}

// ParseTime parses a date in ISO 8601, in numbers, with the English name of a month, as a Unix time, or as a
// spreadsheet's serial number. hasClock reports whether the cell also gave a time of day.
//
// A cell that means "no date", such as "never", "0" or "0000-00-00", gives the zero time with ok set to true. Any
// other time must pass InRange.
func (p DateParser) ParseTime(cell string) (t time.Time, hasClock, ok bool) {
	if t, ok := p.parseTimestamp(cell); ok {
		return t, true, true
	}
	if IsNull(cell) || strings.Trim(cell, "0-:. ") == "" {
		return time.Time{}, false, true
	}

	number, isNumber := parseDecimal(Keyword(cell))
	isYYYYMMDD := number >= 1970_01_01 && number < minUnixSeconds
	if isNumber && !isYYYYMMDD {
		t, hasClock, ok = p.parseNumber(number)
	} else {
		t, hasClock, ok = p.parseText(cell)
	}
	return t, hasClock, ok && p.inRange(t)
}

func (p DateParser) inRange(t time.Time) bool { return p.InRange == nil || p.InRange(t) }

// parseTimestamp tries the exact layouts in which programs write a date with a time.
func (p DateParser) parseTimestamp(cell string) (time.Time, bool) {
	layouts := []string{
		time.RFC3339, time.DateTime, "20060102T150405Z0700", "20060102150405", time.ANSIC, time.RubyDate,
	}
	for _, layout := range layouts {
		t, err := time.ParseInLocation(layout, cell, p.Zone)
		if err == nil && (t.IsZero() || p.inRange(t)) {
			return t, true
		}
	}
	return time.Time{}, false
}

// The size of a number shows its unit. These bounds work for any date after 1973.
const (
	serialOfYear2100  = 73051
	serialOfYear10000 = 2958466

	minUnixSeconds = 1e8
	minUnixMillis  = 1e11
	minUnixMicros  = 1e14
	minUnixNanos   = 1e17 // Nanoseconds are not supported.
)

// parseNumber interprets a number as a serial date or a Unix time.
func (p DateParser) parseNumber(n float64) (t time.Time, hasClock, ok bool) {
	switch {
	case n < serialOfYear2100 || (p.Workbook && n < serialOfYear10000):
		t, hasClock = p.serialDate(n)
		return t, hasClock, true
	case n < minUnixSeconds:
		return time.Time{}, false, false
	case n < minUnixMillis:
		return time.UnixMilli(int64(math.Round(n * 1000))), true, true
	case n < minUnixMicros:
		return time.UnixMilli(int64(n)), true, true
	default:
		return time.UnixMicro(int64(n)), true, n < minUnixNanos
	}
}

// serialDate converts a spreadsheet's serial date, which is a number of days with the time of day as its fraction.
func (p DateParser) serialDate(serial float64) (t time.Time, hasClock bool) {
	const secondsPerDay = 24 * 60 * 60
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if p.Since1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	days, fraction := math.Modf(serial)
	seconds := int(math.Round(fraction * secondsPerDay))
	// time.Date carries the excess days and seconds over on the wall clock, whatever daylight saving time does.
	return time.Date(epoch.Year(), epoch.Month(), epoch.Day()+int(days), 0, 0, seconds, 0, p.Zone), fraction > 0
}

// parseText parses a date as a person might write it. It rejects the name of any time zone but UTC and GMT, because
// names such as IST are ambiguous.
func (p DateParser) parseText(cell string) (t time.Time, hasClock, ok bool) {
	dateParts, clock := splitDate(cell)
	date := strings.Replace(strings.Join(dateParts, " "), "SEPT ", "SEP ", 1)
	for _, layout := range p.dateLayouts(dateParts) {
		day, err := time.ParseInLocation(layout, date, p.Zone)
		if err != nil {
			continue
		}
		if clock == "" {
			return day, false, true
		}
		t, ok = p.addClock(day, clock)
		return t, true, ok
	}
	return time.Time{}, false, false
}

// splitDate converts a cell to upper case, and splits it into the parts of its date, without punctuation or filler
// words, and its time of day, which may be empty.
func splitDate(cell string) (dateParts []string, clock string) {
	date := strings.ToUpper(norm.NFKC.String(cell))
	date = strings.Join(strings.Fields(date), " ")
	date = dateFiller.ReplaceAllString(date, "$1 ")
	if match := clockStart.FindStringIndex(date); match != nil {
		clock = date[match[0]+1:]
		date = date[:match[0]]
	}
	// Chinese, Japanese and Korean dates have the words for year, month and day after the numbers.
	isDelimiter := func(r rune) bool { return strings.ContainsRune(" ,./-年月日년월일", r) }
	return strings.FieldsFunc(date, isDelimiter), clock
}

// dateLayouts returns the layouts to try on the parts of a date, once they are joined by spaces.
func (p DateParser) dateLayouts(parts []string) []string {
	layouts := []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2",
		"2 Jan 06", "2 January 06", "Jan 2 06",
	}
	dayEqualsMonth := len(parts) == 3 && strings.TrimLeft(parts[0], "0") == strings.TrimLeft(parts[1], "0")
	switch {
	case p.Order == MonthFirst:
		return append(layouts, "1 2 2006", "1 2 06")
	case p.Order == DayFirst || dayEqualsMonth:
		return append(layouts, "2 1 2006", "2 1 06")
	default:
		return layouts
	}
}

// addClock returns the time at which a day reaches a time of day, which may end with an offset from UTC.
func (p DateParser) addClock(day time.Time, clock string) (time.Time, bool) {
	text := day.Format(time.DateOnly) + " " + normalizeClock(clock)
	for _, clockLayout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
		for _, zoneLayout := range []string{"", "Z0700", "Z07:00", "Z07"} {
			layout := time.DateOnly + " " + clockLayout + zoneLayout
			if t, err := time.ParseInLocation(layout, text, p.Zone); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// normalizeClock removes the spaces from an upper-case time of day, and turns "P.M." into "PM". "UTC" or "GMT"
// becomes "Z", or is removed if there is also a numeric offset.
func normalizeClock(clock string) string {
	clock = strings.ReplaceAll(clock, " ", "")
	hasOffset := strings.ContainsAny(clock, "+-")
	for _, name := range []string{"UTC", "GMT"} {
		if !hasOffset {
			clock = strings.Replace(clock, name, "Z", 1)
		}
		clock = strings.Replace(clock, name, "", 1)
	}
	clock = strings.TrimSuffix(clock, ".")
	return strings.Replace(clock, ".M", "M", 1)
}
