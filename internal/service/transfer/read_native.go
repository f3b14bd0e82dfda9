package transfer

import (
	"context"
	"slices"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/importer"
)

// readNativeRow reads a row that Atajo exported. Unlike readForeignRow, it does not clean up the values.
func (r *importRun) readNativeRow(cells *rowReader, parsed *parsedRow) {
	lineType := cells.text(fieldType)
	switch lineType {
	case typeLink, typeDeletedCode:
		record := r.readNativeLink(cells, parsed)
		record.Deleted = lineType == typeDeletedCode
		parsed.records = []*importer.Record{record}
	case typeDomain:
		domain := link.Domain{
			Name:        cells.text(fieldDomain),
			RootURL:     cells.text(fieldRootURL),
			NotFoundURL: cells.text(fieldNotFoundURL),
		}
		parsed.setting = func(ctx context.Context, im *importer.Import) (string, error) {
			return im.AddDomain(ctx, domain)
		}
	case typeSuspension:
		user := cells.text(fieldOwner)
		parsed.setting = func(ctx context.Context, im *importer.Import) (string, error) {
			return im.AddSuspension(ctx, user)
		}
	case typeBlock:
		host := cells.text(fieldHost)
		parsed.setting = func(ctx context.Context, im *importer.Import) (string, error) {
			return im.AddBlock(ctx, host)
		}
	case typeFailure:
		parsed.err = errs.Invalid("", "the export failed here, so the file is incomplete; export again")
	default:
		parsed.err = errs.Invalid("type", "%.40q is not a type of line that this version of Atajo knows", lineType)
	}
}

func (r *importRun) readNativeLink(cells *rowReader, parsed *parsedRow) *importer.Record {
	record := readCommonFields(cells)
	record.Exported = true
	record.Code = cells.text(fieldCode)
	record.Domain = cells.text(fieldDomain)
	record.Tags = splitList(cells.text(fieldTags), nativeTagSeparator)
	record.Spent, _ = cells.minCount(fieldSpent)
	record.Options.MaxClicks, _ = cells.minCount(fieldMaxClicks)
	record.Options.PasswordHash = cells.text(fieldPasswordHash)
	record.Disabled = cells.firstTruthy(fieldDisabled) != nil
	disableIfPasswordIsLost(cells, parsed, record)
	if status := cells.text(fieldStatus); status != "" && record.Locked {
		parsed.noteChange("the link comes in locked, because its status was %.40q", status)
	}

	// In an exported row, an empty owner means that the link belongs to nobody. A row without a kind was added by
	// hand, and an empty owner there only means that it was left out.
	kind := readKind(cells)
	if owner := cells.text(fieldOwner); kind != 0 || owner != "" {
		record.Owner = new(owner)
	}
	record.Kind = r.applyAnyCase(kind)

	// If a spreadsheet has reformatted a numeric code, the short URL still has the original.
	shortURL, _ := parseAddress(cells.text(fieldShortURL), fieldShortURL)
	if cells.layout.isSpreadsheet() && mayBeReformattedNumber(record.Code, shortURL.code) {
		record.Code = shortURL.code
	}
	stripped := r.stripPrefix(record.Code)
	parsed.hadPrefix = stripped != record.Code
	record.Code = stripped
	return record
}

// readKind returns the kind of a native row's link, or 0 if the row has none.
func readKind(cells *rowReader) link.Kind {
	kind := slices.Index(kindNames(), cells.text(fieldKind))
	if kind < 0 {
		cells.rejectCell(cells.firstFilled(fieldKind), "generated, alias or imported")
		return 0
	}
	return link.Kind(kind)
}

// applyAnyCase returns the kind that an exported link gets under Options.AnyCase. Only an alias matches
// case-insensitively.
func (r *importRun) applyAnyCase(kind link.Kind) link.Kind {
	switch {
	case r.options.AnyCase == nil:
		return kind
	case *r.options.AnyCase:
		return link.Alias
	case kind == link.Alias:
		return link.Imported
	default:
		return kind
	}
}
