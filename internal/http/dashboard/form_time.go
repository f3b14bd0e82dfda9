package dashboard

import (
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// dateTimeLayout is the format of an <input type="datetime-local">.
const dateTimeLayout = "2006-01-02T15:04"

// zoneInput is the hidden input that names the time zone of a form's times. The browser's own may change while the
// form is open.
const zoneInput = "zone"

func (f *form) zone() *time.Location { return loadZoneOrUTC(f.Get(zoneInput)) }

func (f *form) setTime(name string, t time.Time) {
	if !t.IsZero() {
		f.Set(name, t.Format(dateTimeLayout))
	}
}

// parseTime reads a date with an optional time, in the form's zone. An empty input gives the zero time.
func (f *form) parseTime(name string) (time.Time, error) {
	text := strings.Replace(f.trimmed(name), " ", "T", 1)
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{dateTimeLayout, dateTimeLayout + ":05", time.DateOnly} {
		typed, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		t, _ := time.ParseInLocation(layout, text, f.zone()) // The zone cannot make it fail.
		if !link.TimeInRange(t) {
			break
		}
		if t.Format(dateTimeLayout) != typed.Format(dateTimeLayout) {
			return time.Time{}, errs.Invalid(name,
				"there is no %s in %s, because the clocks go forward then; choose an earlier or a later time",
				typed.Format("15:04 on 2 Jan 2006"), f.zone())
		}
		return t, nil
	}
	return time.Time{}, errs.Invalid(name, "is not a date and time; write it as 2027-03-01 12:00")
}
