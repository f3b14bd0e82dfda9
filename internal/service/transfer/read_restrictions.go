package transfer

import (
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// readRestrictions reads what limits access to a foreign link. If Atajo cannot represent a restriction, the link is
// imported as disabled, so that an import never opens a link that was closed.
func readRestrictions(cells *rowReader, parsed *parsedRow, record *importer.Record) {
	if c := cells.firstTruthy(fieldRegex); c != nil {
		cells.fail(errs.Invalid("", "%v is set, and a link has one code, not a pattern; redirect it in a proxy", c))
	}
	if cells.layout.format == sheet.Redirects && cells.text(fieldStatus) == "200" {
		cells.fail(errs.Invalid("", "the status 200 serves a page in place of another, which a link cannot do"))
	}
	readMaxClicks(cells, parsed, record)
	readSpentClicks(cells, parsed, record)
	if reason := reasonToDisable(cells, record); reason != "" {
		disable(parsed, record, reason)
	}
	disableIfPasswordIsLost(cells, parsed, record)
	if c := cells.firstTruthy(fieldRouting); c != nil {
		parsed.noteChange("%v does not carry over; check the link's options", c)
	}
}

// readMaxClicks sets the click limit to the lowest that the row gives. A limit of 0 means "no visits" in Shlink,
// whose name for it is maxVisits, and is read as "no limit" otherwise.
func readMaxClicks(cells *rowReader, parsed *parsedRow, record *importer.Record) {
	for _, c := range cells.columns(fieldMaxClicks) {
		limit, ok := cells.count(c)
		if !ok {
			continue
		}
		switch {
		case limit == 0 && (cells.layout.source.name == sourceShlink || c.normalizedName == "maxvisits"):
			disable(parsed, record, fmt.Sprintf("%v is 0, which allows no visit", c))
		case limit == 0:
			parsed.noteChange("%v is 0, which was read as no limit", c)
		case record.Options.MaxClicks == 0 || limit < record.Options.MaxClicks:
			record.Options.MaxClicks = limit
		}
	}
}

// readSpentClicks sets how much of the click limit is used up. That is the click total, unless the row says how many
// clicks are left. If the row says so but has no limit, the limit is derived from the two numbers.
func readSpentClicks(cells *rowReader, parsed *parsedRow, record *importer.Record) {
	record.Spent = record.Clicks
	left, ok := cells.minCount(fieldClicksLeft)
	if !ok {
		return
	}
	switch {
	case record.Options.MaxClicks > 0:
		record.Spent = max(0, record.Options.MaxClicks-left)
	case left == 0:
		disable(parsed, record, "it has no clicks left")
	default:
		record.Options.MaxClicks = record.Clicks + left
	}
}

// reasonToDisable returns why a link must be imported as disabled, or "" if it need not be. A value that is not
// understood is such a reason.
func reasonToDisable(cells *rowReader, record *importer.Record) string {
	if c := cells.firstTruthy(fieldDisabled); c != nil {
		return fmt.Sprintf("%v is set", c)
	}
	for _, c := range cells.columns(fieldEnabled) {
		if text := cells.cell(c); text != "" && !isTrue(text) {
			return fmt.Sprintf("%v is %.40q", c, text)
		}
	}
	for _, c := range cells.columns(fieldStatus) {
		if text := cells.cell(c); text != "" && !mayStayEnabled(sheet.Keyword(text), record) {
			return fmt.Sprintf("its status is %.40q", text)
		}
	}
	return ""
}

// mayStayEnabled reports whether a status says that the link works, or names a restriction that the record already
// has, as "expired" does for a record whose expiry has passed.
func mayStayEnabled(status string, record *importer.Record) bool {
	switch strings.TrimSuffix(status, "!") { // In a _redirects file, "!" forces a rule.
	case "active", "enabled", "live", "ok", "published", "public", "permanent", "temporary",
		"200", "301", "302", "303", "307", "308":
		return true
	case "expired":
		return !record.ExpiresAt.IsZero() && record.ExpiresAt.Before(time.Now())
	case "scheduled":
		return !record.Options.StartsAt.IsZero()
	case "exhausted":
		return record.Options.MaxClicks > 0 && record.Spent >= record.Options.MaxClicks
	default:
		return isTrue(status)
	}
}

// disableIfPasswordIsLost disables a link that had a password, unless the record has the hash of that password.
func disableIfPasswordIsLost(cells *rowReader, parsed *parsedRow, record *importer.Record) {
	hadPassword := cells.firstTruthy(fieldPassword) != nil || cells.firstFilled(fieldPasswordHash) != nil
	if hadPassword && record.Options.PasswordHash == "" {
		disable(parsed, record, "it had a password, which does not carry over; set one, and then enable the link")
	}
}

func disable(parsed *parsedRow, record *importer.Record, reason string) {
	record.Disabled = true
	parsed.noteChange("the link comes in disabled, because %s", reason)
}
