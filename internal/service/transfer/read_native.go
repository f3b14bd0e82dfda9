package transfer

import (
	"cmp"
	"math"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/sheet"
	"atajo/internal/service/importer"
)

// readNativeRow reads a row that Atajo exported. Unlike readForeignRow, it does not clean up the values.
func (r *importRun) readNativeRow(cells *rowReader, parsed *parsedRow) {
	lineType := sheet.Trim(cells.text(fieldType))
	switch lineType {
	case typeLink, typeDeletedCode:
		record := r.readNativeLink(cells, parsed)
		record.Deleted = lineType == typeDeletedCode
		parsed.records = []*importer.Record{record}
	case typeDomain:
		parsed.setting = importer.Domain{
			Name:                    cells.text(fieldDomain),
			RootURL:                 cells.text(fieldRootURL),
			NotFoundURL:             cells.text(fieldNotFoundURL),
			UnknownPathURL:          cells.text(fieldUnknownPathURL),
			Suggest:                 cells.boolean(fieldSuggest),
			AppleAppSiteAssociation: cells.text(fieldAppleAppSiteAssociation),
			AssetLinks:              cells.text(fieldAssetLinks),
		}
	case typeTeam:
		parsed.setting = importer.Team{Name: requiredText(cells, fieldTeam)}
	case typeTeamMember:
		parsed.setting = importer.TeamMember{
			Team: requiredText(cells, fieldTeam),
			User: requiredText(cells, fieldMember),
			Role: auth.TeamRole(sheet.Keyword(requiredText(cells, fieldRole))),
		}
	case typeSuspension:
		parsed.setting = importer.Suspension{User: requiredText(cells, fieldOwner)}
	case typeDeactivation:
		parsed.setting = importer.Deactivation{User: requiredText(cells, fieldOwner)}
	case typeBlockedHost:
		parsed.setting = importer.BlockedHost{Host: cells.text(fieldHost)}
	case typeBlockedURL:
		parsed.setting = importer.BlockedURL{URL: cells.text(fieldTarget)}
	case typeBlocklist:
		parsed.listPart = readListPart(cells)
	case typeFailure:
		parsed.err = errs.Invalid("", "the export failed here, so the file is incomplete; export again")
	default:
		parsed.err = errs.Invalid("type", "%.40q is not a type of line that this version of Atajo knows", lineType)
	}
}

func readListPart(cells *rowReader) *listPart {
	requiredText(cells, fieldBlocklistPart)
	number, _ := cells.minCount(fieldBlocklistPart)
	return &listPart{
		name:    requiredText(cells, fieldBlocklistName),
		number:  number,
		isLast:  cells.boolean(fieldBlocklistEnds),
		entries: cells.text(fieldBlocklistEntries),
	}
}

// requiredText returns the text of a field, and fails the row if that is empty.
func requiredText(cells *rowReader, field Field) string {
	text := cells.text(field)
	if text == "" {
		cells.fail(errs.Invalid(string(field), "is missing, and a line of this type needs it"))
	}
	return text
}

func (r *importRun) readNativeLink(cells *rowReader, parsed *parsedRow) *importer.Record {
	record := readCommonFields(cells)
	record.Exported = true
	record.Code = cells.text(fieldCode)
	record.Domain = cells.text(fieldDomain)
	record.Tags = splitList(cells.text(fieldTags), nativeTagSeparator)
	record.Spent, _ = cells.minCount(fieldSpent)
	record.Options.MaxClicks, _ = cells.minCount(fieldMaxClicks)
	record.Options.RedirectStatus = readNativeRedirectStatus(cells)
	record.Options.PasswordHash = cells.text(fieldPasswordHash)
	record.Disabled = cells.firstTruthy(fieldDisabled) != nil
	disableIfPasswordIsLost(cells, parsed, record)
	if status := cells.text(fieldStatus); status != "" && record.Locked {
		parsed.noteChange("the link comes in locked, because its status was %.40q", status)
	}

	kind := readKind(cells)
	readOwner(cells, record, kind != 0)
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

// readNativeRedirectStatus returns 0 for an empty cell.
func readNativeRedirectStatus(cells *rowReader) int {
	c := cells.firstFilled(fieldRedirectStatus)
	if c == nil {
		return 0
	}
	status, _ := cells.count(c)
	if status > math.MaxInt32 || !link.IsRedirectStatus(int(status)) {
		cells.rejectCell(c, "301, 302, 307 or 308")
	}
	return int(status)
}

// readOwner reads the owner and the creator of a native row's link. A row that is not exported was added by hand.
func readOwner(cells *rowReader, record *importer.Record, isExported bool) {
	owner := cells.text(fieldOwner)
	record.CreatedBy = cells.text(fieldCreatedBy)
	// In an exported row, an empty owner means that the link belongs to nobody. In another it was only left out.
	if isExported || owner != "" {
		record.Owner = &owner
	}

	switch sheet.Keyword(cells.text(fieldOwnerType)) {
	case ownerTypeTeam:
		record.OwnerType = importer.TeamOwner
		requiredText(cells, fieldOwner)
	case ownerTypeUser:
		record.OwnerType = importer.UserOwner
	case "":
		if isExported {
			record.OwnerType = importer.UserOwner
			record.CreatedBy = cmp.Or(record.CreatedBy, owner) // An older file has no creators.
		}
	default:
		cells.rejectCell(cells.firstFilled(fieldOwnerType), "user or team")
	}
}

// readKind returns the kind of a native row's link, or 0 if the row has none.
func readKind(cells *rowReader) link.Kind {
	kind := slices.Index(kindNames(), sheet.Keyword(cells.text(fieldKind)))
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
