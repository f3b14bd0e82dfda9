package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"atajo/internal/link"
	"atajo/internal/manage"
	"atajo/internal/sheet"
)

// entry is what one row asks for: links, a setting, or nothing.
type entry struct {
	place
	records []*manage.Record
	setting func(context.Context, *manage.Importer) (warning string, err error)

	changes []string // how the links differ from the row; told if one is created
	warning error
	err     error
}

func (r *reader) read(row sheet.Row) entry {
	e := entry{place: placeOf(row), warning: row.Warning, err: row.Err}
	if e.err != nil || e.warning != nil {
		return e
	}
	c := r.cellsOf(row)
	switch {
	case c.own():
		r.readOwn(&c, &e)
	case c.text(fieldTarget) != "":
		r.readForeign(&c, &e)
	case isTotal(row):
		e.warning = errors.New("skipped as a row of totals")
	case c.Literal && slices.Contains([]string{"header", "database"}, c.text(fieldType)): // phpMyAdmin's preamble
	default:
		e.err = link.Invalid("url", "is missing; give the address that the link leads to")
	}
	if c.err != nil {
		e.records, e.err = nil, c.err
	}
	return e
}

func isTotal(row sheet.Row) bool {
	return !row.Header.Literal && slices.ContainsFunc(row.Cells, func(cell string) bool {
		return slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.TrimSuffix(sheet.Word(cell), ":"))
	})
}

// readShared reads the fields that mean the same in every file.
func (r *reader) readShared(c *cells) *manage.Record {
	date := func(f field) time.Time {
		return c.time(f, sheet.Calendar{Order: r.dates[f].order, Zone: r.calendar.Zone, Since1904: c.Since1904})
	}
	record := &manage.Record{
		URL: c.text(fieldTarget), Title: c.text(fieldTitle), Clicks: c.count(fieldClicks),
		CreatedAt: date(fieldCreated), ExpiresAt: date(fieldExpires), Locked: c.flag(fieldLocked),
		Options: link.Options{
			StartsAt: date(fieldStarts), MaxClicks: c.count(fieldMaxClicks),
			ExpiredURL: c.text(fieldExpiredURL), ForwardQuery: c.flag(fieldForwardQuery),
		},
	}
	c.decode(fieldRules, &record.Options.Rules)
	c.decode(fieldSplit, &record.Options.Split)
	return record
}

// readForeign reads a row that Atajo did not write.
func (r *reader) readForeign(c *cells, e *entry) {
	c.checkTarget()
	record := r.readShared(c)
	record.Title = e.cleanTitle(record.Title)
	for _, tag := range c.list(fieldTags, "|,;\n") {
		record.Tags = append(record.Tags, norm.NFC.String(tag))
	}
	if record.Spent = record.Clicks; c.text(fieldClicksLeft) != "" {
		record.Spent = max(0, record.Options.MaxClicks-c.count(fieldClicksLeft))
	}
	if reason := c.reasonToDisable(record); reason != "" {
		e.disable(record, reason)
	}
	e.keepShut(c, record)
	for _, column := range c.columns[fieldRouting] {
		if c.isSet(column) {
			e.changes = append(e.changes, fmt.Sprintf("%.80q does not carry over; check the link's options", c.name(column)))
		}
	}

	// The total goes to the first address, and a limit of clicks is not doubled.
	addresses := c.addresses()
	for i, address := range addresses {
		twin := *record
		if twin.Code = address.code; r.keepDomains {
			twin.Domain = address.domain
		}
		if !norm.NFC.IsNormalString(twin.Code) {
			e.changes = append(e.changes, fmt.Sprintf("the code %.80q keeps its accents as separate characters, so typing it may not find it", twin.Code))
		}
		if i > 0 {
			twin.Clicks, twin.Spent = 0, twin.Options.MaxClicks
		}
		if i > 0 && twin.Options.MaxClicks > 0 {
			e.changes = append(e.changes, fmt.Sprintf("the clicks that are left go to %.80q, so %.80q has none", addresses[0].code, twin.Code))
		}
		e.records = append(e.records, &twin)
	}
}

// cleanTitle makes a title fit, since that is no reason to break a link.
func (e *entry) cleanTitle(title string) string {
	if !utf8.ValidString(title) {
		return title // manage refuses it
	}
	if title = norm.NFC.String(title); strings.ContainsFunc(title, unicode.IsControl) {
		title = strings.Join(strings.FieldsFunc(title, unicode.IsControl), " ")
		e.changes = append(e.changes, "line breaks and other control characters in the title became spaces")
	}
	if utf8.RuneCountInString(title) > manage.MaxTitleLength {
		title = string([]rune(title)[:manage.MaxTitleLength])
		e.changes = append(e.changes, fmt.Sprintf("the title was cut to %d characters", manage.MaxTitleLength))
	}
	return title
}

// reasonToDisable returns "" for a link that is in use. In doubt, it is not.
func (c *cells) reasonToDisable(record *manage.Record) string {
	for _, column := range c.columns[fieldDisabling] {
		if c.isSet(column) {
			return fmt.Sprintf("%.80q is set", c.name(column))
		}
	}
	for _, column := range c.columns[fieldEnabling] {
		if on, _ := sheet.ParseBool(c.at(column)); !on && c.at(column) != "" {
			return fmt.Sprintf("%.80q is %.40q", c.name(column), c.at(column))
		}
	}
	status := sheet.Word(c.text(fieldStatus))
	switch on, _ := sheet.ParseBool(status); {
	case on, slices.Contains([]string{"", "active", "enabled", "live", "ok", "published", "public", "200", "301", "302", "307", "308"}, status):
	case status == "expired" && !record.ExpiresAt.IsZero() && record.ExpiresAt.Before(time.Now()):
	case status == "scheduled" && !record.Options.StartsAt.IsZero():
	case status == "exhausted" && record.Options.MaxClicks > 0 && record.Spent >= record.Options.MaxClicks:
	default:
		return fmt.Sprintf("its status is %.40q", c.text(fieldStatus))
	}
	return ""
}

// keepShut disables a link whose password cannot come along.
func (e *entry) keepShut(c *cells, record *manage.Record) {
	had := slices.ContainsFunc(c.columns[fieldPassword], c.isSet) || c.text(fieldPasswordHash) != ""
	if had && record.Options.PasswordHash == "" {
		e.disable(record, "it had a password, which does not carry over; set one, and then enable the link")
	}
}

func (e *entry) disable(record *manage.Record, reason string) {
	record.Disabled, e.changes = true, append(e.changes, "the link comes in disabled, because "+reason)
}
