package transfer

import (
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// readRestrictions reads what limits a foreign link. One that cannot carry over
// disables the link, so that nothing opens that was closed.
func readRestrictions(c *cells, e *entry, record *importer.Record) {
	if column := c.findSet(fieldRegex); column != nil {
		c.fail(errs.Invalid("", "%v is set, and a link has one code, not a pattern; redirect it in a proxy", column))
	}
	if c.format == sheet.Redirects && c.text(fieldStatus) == "200" {
		c.fail(errs.Invalid("", "the status 200 serves a page in place of another, which a link cannot do"))
	}
	readClickLimit(c, e, record)
	if reason := reasonToDisable(c, record); reason != "" {
		e.disable(record, reason)
	}
	disableIfPasswordIsLost(c, e, record)
	if column := c.findSet(fieldRouting); column != nil {
		e.change("%v does not carry over; check the link's options", column)
	}
}

func readClickLimit(c *cells, e *entry, record *importer.Record) {
	limit := &record.Options.MaxClicks
	for _, column := range c.fields[fieldMaxClicks] {
		n, given := c.countAt(column)
		switch {
		case !given:
		case n == 0 && (c.source.name == sourceShlink || column.key == "maxvisits"):
			e.disable(record, fmt.Sprintf("%v is 0, which allows no visit", column))
		case n == 0:
			e.change("%v is 0, which was read as no limit", column)
		case *limit == 0 || n < *limit:
			*limit = n
		}
	}

	record.Spent = record.Clicks
	left, given := c.least(fieldClicksLeft)
	switch {
	case !given:
	case *limit > 0:
		record.Spent = max(0, *limit-left)
	case left == 0:
		e.disable(record, "it has no clicks left")
	default:
		*limit = record.Clicks + left
	}
}

// reasonToDisable returns "" for a link that is in use. In doubt, it is not.
func reasonToDisable(c *cells, record *importer.Record) string {
	if column := c.findSet(fieldDisabled); column != nil {
		return fmt.Sprintf("%v is set", column)
	}
	for _, column := range c.fields[fieldEnabled] {
		if text := c.at(column); text != "" && !isTrue(text) {
			return fmt.Sprintf("%v is %.40q", column, text)
		}
	}
	for _, column := range c.fields[fieldStatus] {
		if text := c.at(column); text != "" && !isInUse(sheet.Keyword(text), record) {
			return fmt.Sprintf("its status is %.40q", text)
		}
	}
	return ""
}

// isInUse also takes a status that the record's own restrictions account for.
func isInUse(status string, record *importer.Record) bool {
	switch strings.TrimSuffix(status, "!") {
	case "active", "enabled", "live", "ok", "published", "public", "permanent", "temporary",
		"200", "301", "302", "303", "307", "308":
		return true
	case "expired":
		return !record.ExpiresAt.IsZero() && record.ExpiresAt.Before(time.Now())
	case "scheduled":
		return !record.Options.StartsAt.IsZero()
	case "exhausted":
		return record.Options.MaxClicks > 0 && record.Spent >= record.Options.MaxClicks
	}
	return isTrue(status)
}

func disableIfPasswordIsLost(c *cells, e *entry, record *importer.Record) {
	had := c.findSet(fieldPassword) != nil || c.find(fieldPasswordHash) != nil
	if had && record.Options.PasswordHash == "" {
		e.disable(record, "it had a password, which does not carry over; set one, and then enable the link")
	}
}

func (e *entry) disable(record *importer.Record, reason string) {
	record.Disabled = true
	e.change("the link comes in disabled, because %s", reason)
}
