package transfer

import (
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// Options steer an import. The zero value suits most files.
type Options struct {
	DryRun bool
	// KeepDomains puts each link on the domain that the file names, which is
	// added if need be. Atajo's own files keep theirs in any case.
	KeepDomains bool
	Owner       string // gets every link; see importer.Options

	// AnyCase makes codes match in any case, or in their own. If nil, they match as at the source.
	AnyCase     *bool
	StripPrefix string // a sub-path to drop from the codes
	AddHTTPS    bool   // to targets without a scheme

	// These settle what a file leaves open.
	Columns   []string // each is FIELD=NAME or FIELD=NUMBER
	DateOrder string   // day-first or month-first
	TimeZone  string   // an IANA name or an offset, for times without one; empty for UTC
	Encoding  string
	Separator string

	// Reword may make a warning name an option as the user does, and not as the API does.
	Reword func(warning error) error

	// OnProgress and OnNote may be nil. OnNote hears of every error and warning,
	// also those for which the report has no room.
	OnProgress func(Progress)
	OnNote     func(note Note, failed bool)
}

// Stage is one pass over a file.
type Stage string

// The stages of an import, in order.
const (
	Checking Stage = "Checking"
	Adding   Stage = "Adding"
)

// Progress says how far a stage has got.
type Progress struct {
	Stage Stage
	Rows  int
	Done  float64 // from 0 to 1
}

func (o Options) calendar() (c sheet.DateParser, err error) {
	switch strings.ToLower(o.DateOrder) {
	case "":
	case "day-first", "dmy":
		c.Order = sheet.DayFirst
	case "month-first", "mdy":
		c.Order = sheet.MonthFirst
	default:
		return c, errs.Invalid("dateOrder", "%.40q is not an order; use day-first or month-first", o.DateOrder)
	}
	if offset, err := time.Parse("-07:00", o.TimeZone); err == nil {
		_, seconds := offset.Zone()
		c.Zone = time.FixedZone("", seconds)
		return c, nil
	}
	c.Zone, err = time.LoadLocation(o.TimeZone)
	if err != nil || o.TimeZone == "Local" {
		return c, errs.Invalid("timeZone", "%.80q is not a time zone; use a name such as Europe/Madrid, "+
			"or an offset such as +01:00", o.TimeZone)
	}
	return c, nil
}
