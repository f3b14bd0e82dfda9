package manage

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"atajo/internal/link"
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
}

// apply checks the fields and sets them on l. After an error l is half changed.
func (m *Manager) apply(f Fields, l *link.Link) (err error) {
	if f.URL != nil {
		if l.URL, err = m.target("url", *f.URL); err != nil {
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
		l.ExpiresAt = f.ExpiresAt.UTC().Truncate(time.Millisecond)
	}
	if f.Disabled != nil {
		l.Disabled = *f.Disabled
	}
	return nil
}

// target returns the stored form of a URL that a visitor may be sent to.
func (m *Manager) target(field, raw string) (string, error) {
	t, err := link.ParseTarget(field, raw)
	if err != nil {
		return "", err
	}
	if t.Domain() == m.config.BaseURL.Domain {
		return "", link.Invalid(field, "%s is this service's own domain, so the link could loop; use the final address", t.Domain())
	}
	return t.URL, nil
}

// cleanTags trims tags, drops repeats, and keeps their order.
func cleanTags(raw []string) ([]string, error) {
	if len(raw) > MaxTags {
		return nil, link.Invalid("tags", "there are %d; a link takes at most %d", len(raw), MaxTags)
	}
	var tags []string
	for _, tag := range raw {
		if tag = strings.TrimSpace(tag); tag == "" {
			return nil, link.Invalid("tags", "one is empty; leave it out")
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
		return link.Invalid(field, "is not valid UTF-8")
	case length > maxLength:
		return link.Invalid(field, "has %d characters; shorten it to %d", length, maxLength)
	case strings.ContainsFunc(text, unicode.IsControl):
		return link.Invalid(field, "holds a line break or another control character; remove it")
	}
	return nil
}
