package sheet

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
)

// Order says which comes first in a date such as 03/04/2024.
type Order uint8

// The orders of day and month.
const (
	DayFirst Order = 1 + iota
	MonthFirst
)

// DateParser says what a date does not say of itself.
type DateParser struct {
	Order     Order // 0 if it is unknown
	Zone      *time.Location
	Workbook  bool // any small number is a serial date
	Since1904 bool
	// InRange reports whether the caller accepts a time. If it is nil, every time is accepted.
	InRange func(time.Time) bool
}

func (c DateParser) inRange(t time.Time) bool { return c.InRange == nil || c.InRange(t) }

var (
	yearLast = regexp.MustCompile(`^(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(?:\d\d|\d{4})(?:\D|$)`)
	// dateFiller matches a weekday, a remark in brackets, and the words around a date's parts.
	dateFiller = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|\(.*\)$| (?:AT|OF|-) |(\d)(?:ST|ND|RD|TH)\b`)
	clockStart = regexp.MustCompile(`[T _]\d{1,2}:\d\d`)
)

// PossibleOrders reports how a date that begins with its day and month could be read.
// For any other cell, and where the order makes no difference, both are false.
func PossibleOrders(cell string) (dayFirst, monthFirst bool) {
	if len(cell) < 6 || !strings.ContainsAny(cell[1:4], "-/.") { // the usual case, quickly
		return false, false
	}
	match := yearLast.FindStringSubmatch(cell)
	if match == nil {
		return false, false
	}
	first, _ := strconv.Atoi(match[1])
	second, _ := strconv.Atoi(match[2])
	if first == second || min(first, second) < 1 || max(first, second) > 31 {
		return false, false
	}
	return second <= 12, first <= 12
}

// ParseTime reads a date with or without a time of day: in ISO 8601, in numbers, with
// an English month, or as a Unix time or a spreadsheet's serial number. A cell that
// stands for no date, 0 included, gives the zero time.
func (c DateParser) ParseTime(cell string) (t time.Time, hasClock, ok bool) {
	for _, layout := range []string{
		time.RFC3339, time.DateTime, "20060102T150405Z0700", "20060102150405", time.ANSIC, time.RubyDate,
	} {
		if t, err := time.ParseInLocation(layout, cell, c.Zone); err == nil && (t.IsZero() || c.inRange(t)) {
			return t, true, true
		}
	}
	if IsNull(cell) || strings.Trim(cell, "0-:. ") == "" {
		return time.Time{}, false, true
	}
	number, isNumber := parseDecimal(Keyword(cell))
	if isCompactDate := number >= 1970_01_01 && number < 1e8; isNumber && !isCompactDate {
		t, hasClock, ok = c.fromNumber(number)
	} else {
		t, hasClock, ok = c.fromText(cell)
	}
	return t, hasClock, ok && c.inRange(t)
}

// fromNumber tells the units apart by size, which works for any date after 1973.
func (c DateParser) fromNumber(n float64) (t time.Time, hasClock, ok bool) {
	const (
		serialOf2100, serialOf10000 = 73051, 2958466
		secondsPerDay               = 86400
	)
	switch {
	case n < serialOf2100, c.Workbook && n < serialOf10000:
		year, month, day := 1899, time.December, 30
		if c.Since1904 {
			year, month, day = 1904, time.January, 1
		}
		days, fraction := math.Modf(n)
		seconds := int(math.Round(fraction * secondsPerDay))
		return time.Date(year, month, day+int(days), 0, 0, seconds, 0, c.Zone), fraction > 0, true
	case n < 1e8:
		return time.Time{}, false, false
	case n < 1e11:
		return time.UnixMilli(int64(math.Round(n * 1000))), true, true
	case n < 1e14:
		return time.UnixMilli(int64(n)), true, true
	}
	return time.UnixMicro(int64(n)), true, n < 1e17
}

// fromText evens out case and punctuation, and tries the layouts. The name of a zone
// other than UTC matches none, since names such as IST are ambiguous.
func (c DateParser) fromText(cell string) (t time.Time, hasClock, ok bool) {
	text := strings.Join(strings.Fields(strings.ToUpper(norm.NFKC.String(cell))), " ")
	text = dateFiller.ReplaceAllString(text, "$1 ")
	date, clock := text, ""
	if at := clockStart.FindStringIndex(text); at != nil {
		date, clock = text[:at[0]], text[at[0]+1:]
	}
	parts := strings.FieldsFunc(date, func(r rune) bool { return strings.ContainsRune(" ,./-年月日년월일", r) })
	date = strings.Replace(strings.Join(parts, " "), "SEPT ", "SEP ", 1)

	dateLayouts := []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2",
		"2 Jan 06", "2 January 06", "Jan 2 06",
	}
	switch {
	case c.Order == MonthFirst:
		dateLayouts = append(dateLayouts, "1 2 2006", "1 2 06")
	case c.Order == DayFirst, len(parts) == 3 && strings.TrimLeft(parts[0], "0") == strings.TrimLeft(parts[1], "0"):
		dateLayouts = append(dateLayouts, "2 1 2006", "2 1 06")
	}
	for _, layout := range dateLayouts {
		day, err := time.ParseInLocation(layout, date, c.Zone)
		if err == nil && clock == "" {
			return day, false, true
		}
		if err == nil {
			t, ok = c.withClock(day, clock)
			return t, true, ok
		}
	}
	return time.Time{}, false, false
}

func (c DateParser) withClock(day time.Time, clock string) (time.Time, bool) {
	clock = strings.ReplaceAll(clock, " ", "")
	for _, utc := range []string{"UTC", "GMT"} {
		if before, after, found := strings.Cut(clock, utc); found && !strings.ContainsAny(clock, "+-") {
			clock = before + "Z" + after
		}
		clock = strings.Replace(clock, utc, "", 1) // beside an offset
	}
	clock = strings.Replace(strings.TrimSuffix(clock, "."), ".M", "M", 1)

	text := day.Format(time.DateOnly) + " " + clock
	for _, layout := range []string{"15:04:05", "15:04", "3:04:05PM", "3:04PM"} {
		for _, zone := range []string{"", "Z0700", "Z07:00", "Z07"} {
			if t, err := time.ParseInLocation(time.DateOnly+" "+layout+zone, text, c.Zone); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}
