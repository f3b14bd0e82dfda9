package transfer

import (
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
)

// Options configure an import. The zero value suits most files.
type Options struct {
	// DryRun reports what the import would do, and changes nothing.
	DryRun bool
	// KeepDomains puts each link on the domain that the file names, and adds that domain if it is new. The links in
	// a native file keep their domains even without it.
	KeepDomains bool
	// Owner is the name of the user or the team that gets every link. See importer.Options.
	Owner string

	// AnyCase says whether the codes match case-insensitively. If it is nil, they match as they did in the product
	// that wrote the file.
	AnyCase *bool
	// StripPrefix is a path to remove from the start of the codes.
	StripPrefix string
	// AddHTTPS adds "https://" to targets that have no scheme.
	AddHTTPS bool

	// Columns overrides the detected fields of columns. Each item has the form FIELD=NAME or FIELD=NUMBER.
	Columns []string
	// DateOrder is "day-first" or "month-first". It applies to a column whose own dates do not show their order.
	DateOrder string
	// TimeZone is the zone of times that have no offset, as an IANA name or an offset. Empty means UTC.
	TimeZone string
	// Encoding and Separator are as in sheet.Options.
	Encoding  string
	Separator string

	// Reword, if not nil, rewrites each warning. Warnings name options as the API does, so a caller whose users know
	// the options by other names can substitute those.
	Reword func(warning error) error
	// OnProgress, if not nil, is called at intervals during each pass over the files.
	OnProgress func(Progress)
	// OnNote, if not nil, is called for every error and warning, including those that exceed MaxNotes. failed is
	// true for an error.
	OnNote func(note Note, failed bool)
}

// Stage says what a pass over the files is for.
type Stage string

// These are the stages of an import, in order. Checking may take several passes.
const (
	Checking Stage = "Checking"
	Adding   Stage = "Adding"
)

// Progress says how far the current pass over the files has got.
type Progress struct {
	Stage Stage
	Rows  int
	Done  float64 // from 0 to 1
}

// codePrefix returns StripPrefix as it appears at the start of a code, such as "go/", or "" if it is not set.
func (o Options) codePrefix() string {
	if o.StripPrefix == "" {
		return ""
	}
	return strings.Trim(o.StripPrefix, "/") + "/"
}

// dateParser validates DateOrder and TimeZone, and returns a parser that has them.
func (o Options) dateParser() (sheet.DateParser, error) {
	order, err := parseDateOrder(o.DateOrder)
	if err != nil {
		return sheet.DateParser{}, err
	}
	zone, err := parseTimeZone(o.TimeZone)
	if err != nil {
		return sheet.DateParser{}, err
	}
	return sheet.DateParser{Order: order, Zone: zone}, nil
}

func parseDateOrder(name string) (sheet.Order, error) {
	switch strings.ToLower(name) {
	case "":
		return unknownOrder, nil
	case "day-first", "dmy":
		return sheet.DayFirst, nil
	case "month-first", "mdy":
		return sheet.MonthFirst, nil
	default:
		return unknownOrder, errs.Invalid("dateOrder", "%.40q is not an order; use day-first or month-first", name)
	}
}

func parseTimeZone(name string) (*time.Location, error) {
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone("", seconds), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, errs.Invalid("timeZone",
			"%.80q is not a time zone; use a name such as Europe/Madrid, or an offset such as +01:00", name)
	}
	return zone, nil
}
