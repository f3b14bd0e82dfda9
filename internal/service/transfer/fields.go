package transfer

// Field is the meaning of a column: the part of a link, or of a setting, that its cells hold.
type Field string

const (
	fieldTarget       Field = "target"
	fieldCode         Field = "code"
	fieldShortURL     Field = "shortUrl"
	fieldCustomURLs   Field = "customUrls" // further short URLs that lead to the row's target
	fieldDomain       Field = "domain"
	fieldTitle        Field = "title"
	fieldTags         Field = "tags"
	fieldClicks       Field = "clicks"
	fieldCreated      Field = "createdAt"
	fieldExpires      Field = "expiresAt"
	fieldDeleteAt     Field = "deleteAt"
	fieldExternalID   Field = "externalId"
	fieldStarts       Field = "startsAt"
	fieldMaxClicks    Field = "maxClicks"
	fieldClicksLeft   Field = "clicksLeft"
	fieldExpiredURL   Field = "expiredUrl"
	fieldForwardQuery Field = "forwardQuery"
	fieldForwardPath  Field = "forwardPath"
	fieldConfirm      Field = "confirm"
	fieldRules        Field = "rules"
	fieldSplit        Field = "split"
	fieldUTM          Field = "utm"
	fieldStatus       Field = "status" // a word such as "active", or an HTTP status
	fieldLocked       Field = "locked"
	fieldDisabled     Field = "disabled" // also any restriction that Atajo cannot represent
	fieldEnabled      Field = "enabled"
	fieldPassword     Field = "password"
	fieldPasswordHash Field = "passwordHash"
	fieldRegex        Field = "regex"   // a flag that says that the row's code is a pattern
	fieldRouting      Field = "routing" // another product's targets by device or country, which are not imported
	fieldIgnore       Field = "ignore"  // a column that is known not to matter
	fieldUnknown      Field = ""        // a column that is not understood, which the report lists as ignored
)

// These fields are for the columns of Cloudflare's bulk redirects that a link has no field for.
const (
	fieldSubpaths   Field = "subpathMatching"   // a flag that says that the row also matches the paths below its code
	fieldSubdomains Field = "includeSubdomains" // likewise for the subdomains of its host
)

// fieldRedirectStatus is in native tables. In a foreign one, such a column is read as fieldStatus.
const fieldRedirectStatus Field = "redirectStatus"

// These fields are read only in native tables.
const (
	fieldVersion     Field = "atajo"
	fieldType        Field = "type"
	fieldKind        Field = "kind"
	fieldOwner       Field = "owner"
	fieldSpent       Field = "spentClicks"
	fieldRootURL     Field = "rootUrl"
	fieldNotFoundURL Field = "notFoundUrl"
	fieldHost        Field = "host"
	fieldOwnerType   Field = "ownerType"
	fieldCreatedBy   Field = "createdBy"
	fieldTeam        Field = "team"
	fieldMember      Field = "member"
	fieldRole        Field = "role"

	fieldUnknownPathURL          Field = "unknownPathUrl"
	fieldSuggest                 Field = "suggest"
	fieldAppleAppSiteAssociation Field = "appleAppSiteAssociation"
	fieldAssetLinks              Field = "assetLinks"

	fieldBlocklistName    Field = "blocklistName"
	fieldBlocklistPart    Field = "blocklistPart"
	fieldBlocklistEnds    Field = "blocklistEnds"
	fieldBlocklistEntries Field = "blocklistEntries"
)

// Fields returns the fields to offer to a user who wants to override the meaning of a column.
func Fields() []Field {
	return []Field{
		fieldTarget, fieldCode, fieldShortURL, fieldCustomURLs, fieldDomain, fieldTitle, fieldTags, fieldClicks,
		fieldCreated, fieldExpires, fieldStarts, fieldMaxClicks, fieldExpiredURL, fieldForwardQuery, fieldStatus,
		fieldDisabled, fieldEnabled, fieldPassword, fieldConfirm, fieldExternalID, fieldDeleteAt, fieldForwardPath,
		fieldIgnore,
	}
}

func (f Field) isNativeOnly() bool {
	switch f {
	case fieldVersion, fieldType, fieldKind, fieldOwner, fieldSpent, fieldRootURL, fieldNotFoundURL, fieldHost:
		return true
	case fieldUnknownPathURL, fieldSuggest, fieldAppleAppSiteAssociation, fieldAssetLinks:
		return true
	case fieldBlocklistName, fieldBlocklistPart, fieldBlocklistEnds, fieldBlocklistEntries:
		return true
	default:
		return f.isAboutPeople()
	}
}

// isAboutPeople reports whether a field of native tables has a name that is also common in a spreadsheet's title rows
// and cells, and so is no sign of a header.
func (f Field) isAboutPeople() bool {
	return f == fieldOwnerType || f == fieldCreatedBy || f == fieldTeam || f == fieldMember || f == fieldRole
}
