package transfer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// parsedRow is the result of reading one row. It holds links, a setting, or only a warning or an error.
type parsedRow struct {
	location location

	// records has one record for each of the row's addresses.
	records []*importer.Record
	// sourceHosts has, for each record of a foreign row, the host on which the file says that the link was visited,
	// or "" if it does not say. It is nil for a native row.
	sourceHosts []string
	// setting is not nil for a native row that holds no link, but a domain, a team or the like.
	setting importer.Setting
	// listPart is not nil for a native row that holds a part of a blocklist.
	listPart *listPart

	// changes describes how the links differ from the row. It is reported only if one of them is created.
	changes     []string
	lacksScheme bool // The target has no scheme, and Options.AddHTTPS would add one.
	hadPrefix   bool // Options.StripPrefix was removed from a code.
	isWildcard  bool // The row is a rule for the paths below its code too, as "/code/*" is.
	warning     error
	err         error
}

func (p *parsedRow) noteChange(format string, args ...any) {
	p.changes = append(p.changes, fmt.Sprintf(format, args...))
}

func (p *parsedRow) hasForeignLinks() bool {
	return len(p.records) > 0 && len(p.sourceHosts) > 0
}

// readRow parses a row. It has no side effects, so the same row can be read in several passes.
func (r *importRun) readRow(t *tableLayout, row sheet.Row) parsedRow {
	parsed := parsedRow{location: t.location.atLine(row.Line), warning: row.Warning, err: row.Err}
	if parsed.err != nil || parsed.warning != nil {
		return parsed
	}

	cells := &rowReader{layout: t, row: &row, zone: r.dateDefaults.Zone}
	switch {
	case t.isNative():
		r.readNativeRow(cells, &parsed)
	case cells.text(fieldTarget) != "":
		r.readForeignRow(cells, &parsed)
	case t.isSpreadsheet() && slices.ContainsFunc(row.Cells, isTotalLabel):
		parsed.warning = errors.New("skipped as a row of totals")
	default:
		cells.fail(errs.Invalid("url", "is missing; give the address that the link leads to"))
	}

	if cells.err != nil {
		parsed.records = nil
		parsed.setting = nil
		parsed.listPart = nil
		parsed.warning = nil
		parsed.err = cells.err
	}
	return parsed
}

func isTotalLabel(cell string) bool {
	switch strings.TrimSuffix(sheet.Keyword(cell), ":") {
	case "total", "totals", "grand total", "sum":
		return true
	default:
		return false
	}
}

// readCommonFields returns a record with the fields that native and foreign tables have in common. If several
// columns give an expiry or a start, the most restrictive one applies.
func readCommonFields(cells *rowReader) *importer.Record {
	record := &importer.Record{
		URL:        cells.text(fieldTarget),
		Title:      cells.text(fieldTitle),
		ExternalID: cells.text(fieldExternalID),
		CreatedAt:  cells.earliestTime(fieldCreated),
		ExpiresAt:  cells.earliestTime(fieldExpires),
		Locked:     cells.boolean(fieldLocked),
		Options: link.Options{
			StartsAt:     cells.latestTime(fieldStarts),
			DeleteAt:     cells.earliestTime(fieldDeleteAt),
			ExpiredURL:   cells.text(fieldExpiredURL),
			ForwardQuery: cells.boolean(fieldForwardQuery),
			Confirm:      cells.boolean(fieldConfirm),
			ForwardPath:  cells.boolean(fieldForwardPath),
		},
	}
	record.Clicks, _ = cells.minCount(fieldClicks)
	cells.decodeJSON(fieldRules, &record.Options.Rules)
	cells.decodeJSON(fieldSplit, &record.Options.Split)
	cells.decodeJSON(fieldUTM, &record.Options.UTM)
	return record
}

// stripPrefix removes Options.StripPrefix from the start of a code that has it.
func (r *importRun) stripPrefix(code string) string {
	return strings.TrimPrefix(code, r.codePrefix)
}
