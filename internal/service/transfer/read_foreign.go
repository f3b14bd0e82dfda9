package transfer

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
	"atajo/internal/service/links"
)

// foreignTagSeparators are the characters that may separate tags in a foreign table, in order of preference.
const foreignTagSeparators = "|,;\n"

// readForeignRow reads a row that Atajo did not write. It adds a record to parsed for each address of the row.
func (r *importRun) readForeignRow(cells *rowReader, parsed *parsedRow) {
	addresses := cells.addresses()
	primary := addresses[0]
	if primary.code == rootCode && primary.forwardsPath {
		parsed.warning = errors.New(
			"skipped, as /* is a fallback and no link; to keep it, set the domain's notFoundUrl")
		return
	}

	shared := readCommonFields(cells)
	readPathForwarding(cells, parsed, shared, primary)
	readRedirectStatus(cells, parsed, shared)
	shared.URL = r.cleanTarget(cells, parsed, shared.URL)
	shared.Title = cleanTitle(parsed, shared.Title)
	for _, tag := range splitList(cells.text(fieldTags), foreignTagSeparators) {
		shared.Tags = append(shared.Tags, norm.NFC.String(tag))
	}
	readRestrictions(cells, parsed, shared)
	if primary.code != "" && cells.layout.source.forwardsQuery && cells.firstFilled(fieldForwardQuery) == nil {
		shared.Options.ForwardQuery = true
	}

	for i, a := range addresses {
		record := *shared
		r.setAddress(cells, parsed, &record, a)
		if i > 0 {
			// The click total, and the clicks that are left under a limit, go to the primary address alone.
			// Otherwise each further address would multiply them.
			record.Clicks = 0
			record.ExternalID = "" // No two links can share it.
			record.Spent = record.Options.MaxClicks
			if record.Options.MaxClicks > 0 {
				parsed.noteChange("the clicks that are left go to %.80q, so %.80q has none", primary.code, record.Code)
			}
		}
		parsed.records = append(parsed.records, &record)
		parsed.sourceHosts = append(parsed.sourceHosts, a.host)
	}
}

// cleanTarget checks a target, and adds a missing scheme if the options ask for that.
func (r *importRun) cleanTarget(cells *rowReader, parsed *parsedRow, target string) string {
	cells.checkEncoding("url", target)
	if cells.targetMayBeSplit() {
		cells.fail(errs.Invalid("url", "may go on in the next cell; put quotes around it, or add a header"))
	}
	if sheet.LacksScheme(target) {
		if r.options.AddHTTPS {
			return "https://" + target
		}
		parsed.lacksScheme = true
	}
	return target
}

// targetMayBeSplit reports whether the target may be a URL with an unquoted comma, which has been split over two
// cells. The sign of that, in separated text without a header, is a word after the target in a column that most rows
// leave empty. It does not apply if the target comes first, since the next cell is then the place for a code.
func (r *rowReader) targetMayBeSplit() bool {
	t := r.layout
	targetIndex := r.columns(fieldTarget)[0].index
	if t.format != sheet.Separated || targetIndex == 0 || targetIndex+1 >= len(t.columns) || t.hasHeader() {
		return false
	}
	next := t.columns[targetIndex+1]
	text := r.row.Cell(next.index)
	isWord := text != "" && !strings.Contains(text, " ") && !sheet.IsHTTPStatus(text)
	return isWord && !next.overridden && 2*next.filled <= t.rows
}

// setAddress sets the code, the kind and the domain of a record.
func (r *importRun) setAddress(cells *rowReader, parsed *parsedRow, record *importer.Record, a address) {
	record.Code = r.stripPrefix(a.code)
	if record.Code != a.code {
		parsed.hadPrefix = true
	}
	if r.matchesAnyCase(cells.layout) {
		record.Kind = link.Alias
	} else if !norm.NFC.IsNormalString(record.Code) {
		parsed.noteChange("the code %.80q keeps its accents as separate characters, so typing it may not find it",
			record.Code)
	}

	if r.options.KeepDomains || a.host == "" {
		record.Domain = a.host
		return
	}
	domain, err := r.importer.DomainServing(a.host)
	cells.fail(err)
	record.Domain = domain
}

// matchesAnyCase reports whether the codes of a foreign table are to match case-insensitively.
func (r *importRun) matchesAnyCase(t *tableLayout) bool {
	if r.options.AnyCase != nil {
		return *r.options.AnyCase
	}
	return t.source.anyCase
}

// cleanTitle replaces control characters in a title and shortens it, because a bad title is no reason to lose a link.
func cleanTitle(parsed *parsedRow, title string) string {
	if !utf8.ValidString(title) {
		return title // Package importer rejects it.
	}
	title = norm.NFC.String(title)
	if strings.ContainsFunc(title, unicode.IsControl) {
		title = strings.Join(strings.FieldsFunc(title, unicode.IsControl), " ")
		parsed.noteChange("line breaks and other control characters in the title became spaces")
	}
	if utf8.RuneCountInString(title) > links.MaxTitleLength {
		title = string([]rune(title)[:links.MaxTitleLength])
		parsed.noteChange("the title was cut to %d characters", links.MaxTitleLength)
	}
	return title
}
