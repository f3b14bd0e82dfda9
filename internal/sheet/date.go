package sheet

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"atajo/internal/link"
)

// Order says which comes first in a date such as 03/04/2024.
type Order uint8

// The orders of day and month.
const (
	DayFirst Order = 1 + iota
	MonthFirst
)

// Calendar says what a date does not say of itself.
type Calendar struct {
	Order     Order // 0 if it is unknown
	Zone      *time.Location
	Since1904 bool
}

var (
	clockTime = regexp.MustCompile(`(?:^|t|[ ,_]+(?:at |- )?)(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})\d*)?)? ?(?:([ap])\.?m\b\.?)?` +
		` ?(z\b|utc|gmt)? ?(?:([+-])(\d{1,2})(?::?(\d\d))?\b)?(?: utc| ?\(.*\))?`)
	yearLast = regexp.MustCompile(`^(\d{1,2}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(?:\d\d|\d{4})(?:\D|$)`)
	compact  = regexp.MustCompile(`^((?:19|20|21)\d\d)(\d\d)(\d\d)(?:t?(\d\d)(\d\d)(\d\d)(z?))?$`)
)

// Orders reports how a date that begins with its day and month could be read.
// For any other cell, and where the order makes no difference, both are false.
func Orders(cell string) (dayFirst, monthFirst bool) {
	if len(cell) > 4 && cell[4] == '-' && cell[1] != '-' && cell[2] != '-' { // the usual case, quickly
		return false, false
	}
	m := yearLast.FindStringSubmatch(Word(cell))
	if m == nil {
		return false, false
	}
	a, b := number(m[1]), number(m[2])
	if a == b || min(a, b) < 1 || max(a, b) > 31 {
		return false, false
	}
	return b <= 12, a <= 12
}

// ParseTime reads a date with or without a time: in ISO 8601, in numbers, with an
// English month, or as a Unix time or a spreadsheet's serial number. A cell that
// stands for none, 0 included, gives the zero time.
func (c Calendar) ParseTime(cell string) (t time.Time, ok bool) {
	if t, err := time.Parse(time.RFC3339, cell); err == nil {
		return t, t.IsZero() || link.TimeInRange(t)
	}
	if t, err := time.ParseInLocation(time.DateTime, cell, c.Zone); err == nil {
		return t, link.TimeInRange(t)
	}
	text := strings.Join(strings.Fields(Word(cell)), " ")
	if IsNothing(text) || strings.Trim(text, "0-:. ") == "" {
		return time.Time{}, true
	}
	if m := compact.FindStringSubmatch(text); m != nil {
		if text = m[1] + "-" + m[2] + "-" + m[3]; m[4] != "" {
			text += " " + m[4] + ":" + m[5] + ":" + m[6] + m[7]
		}
	}
	if n, isNumber := parseDecimal(text); isNumber {
		t, ok = c.fromNumber(n)
	} else {
		t, ok = c.fromWords(text)
	}
	return t, ok && link.TimeInRange(t)
}

// fromNumber tells the units apart by size, which works for any date after 1973.
func (c Calendar) fromNumber(n float64) (time.Time, bool) {
	const lastSerial, secondsPerDay = 2958466, 86400 // the year 9999
	switch {
	case n < lastSerial:
		year, month, day := 1899, time.December, 30
		if c.Since1904 {
			year, month, day = 1904, time.January, 1
		}
		days, fraction := math.Modf(n)
		return time.Date(year, month, day+int(days), 0, 0, int(math.Round(fraction*secondsPerDay)), 0, c.Zone), true
	case n < 1e8:
		return time.Time{}, false
	case n < 1e11:
		return time.UnixMilli(int64(math.Round(n * 1000))), true
	case n < 1e14:
		return time.UnixMilli(int64(n)), true
	}
	return time.UnixMicro(int64(n)), n < 1e17
}

func (c Calendar) fromWords(text string) (time.Time, bool) {
	clock := make([]string, clockTime.NumSubexp()+1)
	if m := clockTime.FindStringSubmatch(text); m != nil {
		clock, text = m, strings.Replace(text, m[0], " ", 1)
	}
	hour, minute, second, nanos := number(clock[1]), number(clock[2]), number(clock[3]), number((clock[4] + "000000000")[:9])
	half, utc, sign := clock[5], clock[6], clock[7]
	if hour > 23 || minute > 59 || second > 59 || (half != "" && hour > 12) {
		return time.Time{}, false
	}
	switch half {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	zone := c.Zone
	if utc != "" || sign != "" {
		zone = time.FixedZone("", number(sign+"1")*(number(clock[8])*3600+number(clock[9])*60))
	}

	year, month, day, ok := c.date(text)
	normal := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	ok = ok && normal.Day() == day && int(normal.Month()) == month
	return time.Date(year, time.Month(month), day, hour, minute, second, nanos, zone), ok
}

// date refuses a word that it does not know, such as the ambiguous name of a zone.
func (c Calendar) date(text string) (year, month, day int, ok bool) {
	var digits []string
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,./-年月日년월일", r) }) {
		switch bare := strings.TrimRight(word, "stndrh"); {
		case bare != "" && len(bare) <= 4 && !strings.ContainsFunc(bare, func(r rune) bool { return r > '9' || !unicode.IsDigit(r) }):
			digits = append(digits, bare)
		case month == 0 && monthNamed(word) != 0:
			month = monthNamed(word)
		case !isWeekday(word) && word != "of":
			return 0, 0, 0, false
		}
	}
	var y, d string
	switch {
	case month != 0 && len(digits) == 2 && len(digits[0]) == 4:
		y, d = digits[0], digits[1]
	case month != 0 && len(digits) == 2:
		d, y = digits[0], digits[1]
	case month != 0 || len(digits) != 3:
		return 0, 0, 0, false
	case len(digits[0]) == 4:
		y, month, d = digits[0], number(digits[1]), digits[2]
	case c.Order == MonthFirst:
		month, d, y = number(digits[0]), digits[1], digits[2]
	case c.Order == DayFirst || number(digits[0]) == number(digits[1]):
		d, month, y = digits[0], number(digits[1]), digits[2]
	}
	if year = number(y); len(y) == 2 {
		year += 2000
	}
	return year, month, number(d), len(y) == 2 || len(y) == 4
}

func monthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

func isWeekday(word string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name), word)
}

// number returns 0 for an empty string.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
