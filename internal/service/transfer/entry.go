package transfer

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
	"atajo/internal/service/links"
)

// entry is what one row asks for: links, a setting, or nothing.
type entry struct {
	place
	records []*importer.Record
	hosts   []string // where the file says that each record was visited; may be empty
	setting func(context.Context, *importer.Import) (warning string, err error)

	changes     []string // how the links differ from the row; told if one is created
	lacksScheme bool
	hasPrefix   bool // Options.StripPrefix was removed from a code
	warning     error
	err         error
}

func (e *entry) change(format string, args ...any) {
	e.changes = append(e.changes, fmt.Sprintf(format, args...))
}

// read turns a row into an entry. It changes nothing, so a row can be read in several passes.
func (r *run) read(t *table, row sheet.Row) entry {
	e := entry{place: t.at(row.Line), warning: row.Warning, err: row.Err}
	if e.err != nil || e.warning != nil {
		return e
	}
	c := &cells{table: t, row: &row, zone: r.calendar.Zone}
	switch {
	case t.own():
		r.readOwn(c, &e)
	case c.text(fieldTarget) != "":
		r.readForeign(c, &e)
	case t.isSpreadsheet() && slices.ContainsFunc(row.Cells, isTotalLabel):
		e.warning = errors.New("skipped as a row of totals")
	default:
		c.fail(errs.Invalid("url", "is missing; give the address that the link leads to"))
	}
	if c.err != nil {
		e.records, e.setting, e.warning, e.err = nil, nil, nil, c.err
	}
	return e
}

func isTotalLabel(cell string) bool {
	return slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.TrimSuffix(sheet.Keyword(cell), ":"))
}

// readCommon reads the fields that mean the same in every file.
func readCommon(c *cells) *importer.Record {
	record := &importer.Record{
		URL:       c.text(fieldTarget),
		Title:     c.text(fieldTitle),
		CreatedAt: c.time(fieldCreated, time.Time.Before),
		ExpiresAt: c.time(fieldExpires, time.Time.Before),
		Locked:    c.flag(fieldLocked),
		Options: link.Options{
			StartsAt:     c.time(fieldStarts, time.Time.After),
			ExpiredURL:   c.text(fieldExpiredURL),
			ForwardQuery: c.flag(fieldForwardQuery),
		},
	}
	record.Clicks, _ = c.least(fieldClicks)
	c.decode(fieldRules, &record.Options.Rules)
	c.decode(fieldSplit, &record.Options.Split)
	return record
}

// readForeign reads a row that Atajo did not write.
func (r *run) readForeign(c *cells, e *entry) {
	addresses := c.addresses()
	if addresses[0].code == rootCode && addresses[0].forwardsPath {
		e.warning = errors.New("skipped, as /* is a fallback and no link; to keep it, set the domain's notFoundUrl")
		return
	}
	record := readCommon(c)
	r.cleanTarget(c, e, record, addresses[0])
	record.Title = e.cleanTitle(record.Title)
	for _, tag := range splitList(c.text(fieldTags), "|,;\n") {
		record.Tags = append(record.Tags, norm.NFC.String(tag))
	}
	readRestrictions(c, e, record)
	if addresses[0].code != "" && c.source.forwardsQuery && c.find(fieldForwardQuery) == nil {
		record.Options.ForwardQuery = true
	}

	// The total goes to the first address, and a limit of clicks is not doubled.
	for i, address := range addresses {
		copied := *record
		r.setAddress(c, e, &copied, address)
		if i > 0 {
			copied.Clicks, copied.Spent = 0, copied.Options.MaxClicks
		}
		if i > 0 && copied.Options.MaxClicks > 0 {
			e.change("the clicks that are left go to %.80q, so %.80q has none", addresses[0].code, copied.Code)
		}
		e.records, e.hosts = append(e.records, &copied), append(e.hosts, address.host)
	}
}

var (
	splat      = regexp.MustCompile(`:splat\b|\*$|\$1\b`)
	golinkPath = regexp.MustCompile(`\{\{ *(?:if|with) \.Path *\}\}.*?\{\{ *(?:else *\}\}(.*?)\{\{ *)?end *\}\}|\{\{[\w ]*\.Path *\}\}`)
)

// cleanTarget removes the place where the source put a forwarded path, and adds a scheme if asked to.
func (r *run) cleanTarget(c *cells, e *entry, record *importer.Record, a address) {
	c.checkCharacters("url", record.URL)
	if c.splitsTarget() {
		c.fail(errs.Invalid("url", "may go on in the next cell; put quotes around it, or add a header"))
	}
	if a.forwardsPath {
		record.URL = splat.ReplaceAllString(record.URL, "")
		e.change("only /%.80s comes in, and not the paths below it", a.code)
	}
	if c.source.name == sourceGolink && strings.Contains(record.URL, "{{") {
		record.URL = golinkPath.ReplaceAllString(record.URL, "$1")
		e.change("the link comes in without its template, and forwards no path")
		if strings.Contains(record.URL, "{{") {
			c.fail(errs.Invalid("url", "is a template that needs more than the path; give the link a plain target"))
		}
	}
	e.lacksScheme = sheet.LacksScheme(record.URL) && !r.options.AddHTTPS
	if r.options.AddHTTPS && sheet.LacksScheme(record.URL) {
		record.URL = "https://" + record.URL
	}
}

// setAddress gives a record its code and domain.
func (r *run) setAddress(c *cells, e *entry, record *importer.Record, a address) {
	record.Code = r.stripPrefix(a.code)
	e.hasPrefix = e.hasPrefix || record.Code != a.code
	if !norm.NFC.IsNormalString(record.Code) && !r.anyCase(c.table) {
		e.change("the code %.80q keeps its accents as separate characters, so typing it may not find it", record.Code)
	}
	if r.anyCase(c.table) {
		record.Kind = link.Alias
	}
	record.Domain = a.host
	if !r.options.KeepDomains && a.host != "" {
		var err error
		record.Domain, err = r.importer.DomainServing(a.host)
		c.fail(err)
	}
}

func (r *run) stripPrefix(code string) string {
	if r.prefix == "" {
		return code
	}
	return strings.TrimPrefix(code, r.prefix)
}

func (r *run) anyCase(t *table) bool {
	if r.options.AnyCase != nil {
		return *r.options.AnyCase
	}
	return t.source.anyCase
}

// cleanTitle makes a title fit, since that is no reason to break a link.
func (e *entry) cleanTitle(title string) string {
	if !utf8.ValidString(title) {
		return title // manage refuses it
	}
	title = norm.NFC.String(title)
	if strings.ContainsFunc(title, unicode.IsControl) {
		title = strings.Join(strings.FieldsFunc(title, unicode.IsControl), " ")
		e.change("line breaks and other control characters in the title became spaces")
	}
	if utf8.RuneCountInString(title) > links.MaxTitleLength {
		title = string([]rune(title)[:links.MaxTitleLength])
		e.change("the title was cut to %d characters", links.MaxTitleLength)
	}
	return title
}
