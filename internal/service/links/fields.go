package links

import (
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Limits on the fields of a link. Lengths are in characters.
const (
	MaxTitleLength      = 1000
	MaxExternalIDLength = 255
	MaxTags             = 50
	MaxTagLength        = 100
	MaxClickLimit       = 1_000_000_000_000
	MaxRules            = 50
	MaxRuleValues       = 250 // in one condition of a rule
	MaxVariants         = 20
	MaxWeight           = 1_000_000 // of a variant
	MaxUTMLength        = 200       // of each UTM value
)

// Fields are the parts of a link that a user sets. A nil field stays as it is, and one that points to a zero value
// is cleared.
type Fields struct {
	URL        *string
	Title      *string
	Tags       *[]string
	ExpiresAt  *time.Time
	ExternalID *string
	Disabled   *bool
	Locked     *bool // only an admin may set it to true
	// Owner is the name of a user or a team. A new link is the principal's own unless it is given. An edit moves the
	// link, with its code and its statistics.
	Owner *string
	OptionFields
}

// OptionFields are the Fields that are stored in link.Options, and make a link more than a plain redirect.
type OptionFields struct {
	StartsAt     *time.Time
	DeleteAt     *time.Time
	MaxClicks    *int64
	ExpiredURL   *string
	Password     *string
	ForwardQuery *bool
	Confirm      *bool
	Rules        *[]link.Rule
	Split        *[]link.Variant
	UTM          *link.UTM // replaces all five values
	UTMValues    UTMFields // changes single values, and is applied after UTM

	ForwardPath    *bool
	RedirectStatus *int // 0 and 302 both mean the default
}

func (f OptionFields) setsPassword() bool { return f.Password != nil && *f.Password != "" }

// InvalidMaxClicks returns the error for a click limit that is out of range. Handlers return it for an explicit 0:
// in Fields that means no limit, which is not what somebody who asks for 0 clicks wants.
func InvalidMaxClicks() error {
	return errs.Invalid("maxClicks", "must be a whole number from 1 to %d; leave it empty for no limit",
		int64(MaxClickLimit))
}

// InvalidRedirectStatus returns the error for a status with which no link can redirect.
func InvalidRedirectStatus() error {
	return errs.Invalid("redirectStatus", "must be 301, 302, 307 or 308")
}

// StoredTime returns a time as the database will return it: in UTC, and in whole milliseconds.
func StoredTime(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }
