package manage

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Limits on what describes a link. Lengths are in characters.
const (
	MaxTitleLength = 1000
	MaxTags        = 50
	MaxTagLength   = 100
)

// Fields are the parts of a link that its owner sets. A nil field stays as it
// is, and one that points to a zero value is cleared.
type Fields struct {
	URL       *string
	Title     *string
	Tags      *[]string
	ExpiresAt *time.Time
	Disabled  *bool
	Locked    *bool // for admins only
	OptionFields
}

// apply checks the fields and sets them on l. After an error l is half changed.
func (m *Manager) apply(p *link.Policy, f Fields, l *link.Link) (err error) {
	if f.URL != nil {
		if l.URL, err = m.target(p, "url", *f.URL); err != nil {
			return err
		}
	}
	if f.Title != nil {
		if err := checkText("title", *f.Title, MaxTitleLength); err != nil {
			return err
		}
		l.Title = *f.Title
	}
	if f.Tags != nil {
		if l.Tags, err = cleanTags(*f.Tags); err != nil {
			return err
		}
	}
	if f.ExpiresAt != nil {
		l.ExpiresAt = stored(*f.ExpiresAt)
	}
	set(&l.Disabled, f.Disabled)
	set(&l.Locked, f.Locked)
	if l.Locked && f.Locked == nil && f.Disabled != nil && !l.Disabled {
		return errs.Invalid("disabled", "the link is locked, which disables it; unlock it too")
	}
	if err := m.applyOptions(p, f.OptionFields, l); err != nil {
		return err
	}
	if start := l.Opts().StartsAt; !start.IsZero() && !l.ExpiresAt.IsZero() && !start.Before(l.ExpiresAt) {
		if f.StartsAt == nil {
			return errs.Invalid("expiresAt", "is not after the link's start, so the link would never work")
		}
		return errs.Invalid("startsAt", "is not before the link's expiry, so the link would never work")
	}
	return nil
}

// mayLock refuses a lock to all but admins. Others may send false, which changes nothing for them.
func mayLock(c auth.Principal, f Fields) error {
	if f.Locked != nil && *f.Locked && !c.Admin() {
		return errs.Forbidden("only an admin can lock a link")
	}
	return nil
}

// cleanTags trims tags, drops repeats, and keeps their order.
func cleanTags(raw []string) ([]string, error) {
	if len(raw) > MaxTags {
		return nil, errs.Invalid("tags", "there are %d; a link takes at most %d", len(raw), MaxTags)
	}
	var tags []string
	for _, tag := range raw {
		if tag = strings.TrimSpace(tag); tag == "" {
			return nil, errs.Invalid("tags", "one is empty; leave it out")
		}
		if err := checkText("tags", tag, MaxTagLength); err != nil {
			return nil, err
		}
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

// checkText accepts one line of text.
func checkText(field, text string, maxLength int) error {
	switch length := utf8.RuneCountInString(text); {
	case !utf8.ValidString(text):
		return errs.Invalid(field, "is not valid UTF-8")
	case length > maxLength:
		return errs.Invalid(field, "has %d characters; shorten it to %d", length, maxLength)
	case strings.ContainsFunc(text, unicode.IsControl):
		return errs.Invalid(field, "holds a line break or another control character; remove it")
	}
	return nil
}
