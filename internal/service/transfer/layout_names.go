package transfer

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"atajo/internal/lib/sheet"
)

// maxNameBytes is how much of a column's name is examined.
const maxNameBytes = 200

// columnNamesByField lists the known column names of each field, in the form that normalizeName returns. The
// clearest name comes first. The names after "|" are ambiguous: they often mean something else.
//
// A later import recognizes a row without a code by its title, tags and dates. If you add a name to one of those
// fields, such a row is read differently, and importing its file again creates a second link.
func columnNamesByField() map[Field]string {
	return map[Field]string{
		fieldTarget: `longurl destinationurl originalurl targeturl destination target longlink originallink
			targetlink destinationlink redirecturl redirectto redirectsto fullurl finalurl landingpage
			landingpageurl desturl dest original long redirect to newurl new
			| url link href uri website webaddress urls links`,
		fieldCode: `shortcode code keyword slashtag slug customslug alias customalias backhalf custombackhalf key
			urlkey path shortpath shortname shortid address membername old | source from`,
		fieldShortURL: `shorturl shortlink bitlink shortenedurl shortenedlink secureshorturl tinyurl short oldurl
			| sourceurl`,
		fieldCustomURLs: `customurls customlink customlinks custombitlink custombitlinks customurl aliases slugs`,
		fieldDomain:     `domain domainfullname shortdomain hostname domainname`,
		fieldTitle:      `title linktitle pagetitle name linkname description notes note label comment comments`,
		fieldTags:       `tags tag labels tagnames`,
		fieldClicks: `clicks totalclicks clickcount visits visitcount visitscount visitssummarytotal totalvisits hits
			engagements totalengagements views`,
		fieldCreated: `createdat datecreated created createddate creationdate createdon createdtime creationtime
			timestamp dateadded added date`,
		fieldExpires:      `expiresat expires validuntil validto validthrough enddate endsat`,
		fieldDeleteAt:     `deleteat`,
		fieldExternalID:   `externalid`,
		fieldStarts:       `startsat starts startdate validsince validfrom activefrom notbefore`,
		fieldMaxClicks:    `maxclicks maxvisits clicklimit clickslimit visitlimit maxhits maxuses`,
		fieldClicksLeft:   `clicksleft visitsleft remainingclicks clicksremaining`,
		fieldExpiredURL:   `expiredurl expirationurl`,
		fieldForwardQuery: `forwardquery preservequerystring`,
		fieldForwardPath:  `forwardpath preservepathsuffix`,
		fieldConfirm:      `confirm`,
		fieldRules:        `rules`,
		fieldSplit:        `split`,
		fieldUTM:          `utm`,
		fieldStatus: `status state linkstatus statuscode httpstatus httpcode actioncode
			redirectcode`,
		fieldLocked:       `locked`,
		fieldDisabled:     `disabled isdisabled isarchived isbanned isdeleted onetime singleuse`,
		fieldEnabled:      `enabled active isactive isenabled valid isvalid published`,
		fieldPassword:     `password protected passcode`,
		fieldPasswordHash: `passwordhash`,
		fieldRegex:        `regex isregex`,
		fieldRouting: `routing ios android geo iphoneurl androidurl spliturl testvariants hasredirectrules
			devicelongurlsios devicelongurlsandroid devicelongurlsdesktop`,
		fieldIgnore: `ignore ip updatedat lastedit importedclicks`,

		fieldRedirectStatus: `redirectstatus`,
		fieldSubpaths:       `subpathmatching`,
		fieldSubdomains:     `includesubdomains`,

		fieldVersion:     `atajo`,
		fieldType:        `type`,
		fieldKind:        `kind`,
		fieldOwner:       `owner`,
		fieldSpent:       `spentclicks`,
		fieldRootURL:     `rooturl`,
		fieldNotFoundURL: `notfoundurl`,
		fieldHost:        `host`,
		fieldOwnerType:   `ownertype`,
		fieldCreatedBy:   `createdby`,
		fieldTeam:        `team`,
		fieldMember:      `member`,
		fieldRole:        `role`,

		fieldUnknownPathURL:          `unknownpathurl`,
		fieldSuggest:                 `suggest`,
		fieldAppleAppSiteAssociation: `appleappsiteassociation`,
		fieldAssetLinks:              `assetlinks`,

		fieldBlocklistName:    `blocklistname`,
		fieldBlocklistPart:    `blocklistpart`,
		fieldBlocklistEnds:    `blocklistends`,
		fieldBlocklistEntries: `blocklistentries`,
	}
}

// fieldMatch is the field of a column, with a measure of how certain it is.
type fieldMatch struct {
	field     Field
	rank      int  // Of two columns with the same field, the one with the lower rank is preferred.
	ambiguous bool // The column's name often means something else.
}

// The rank of a known, unambiguous name is its index in columnNamesByField. These are the other ranks.
const (
	rankOverride  = -1  // The user has assigned the field.
	rankGuessed   = 100 // The field is guessed from the words in an unknown name.
	rankAmbiguous = 200 // This is the rank of a field's first ambiguous name.
)

// knownNames returns columnNamesByField as a map from each name to its field.
var knownNames = sync.OnceValue(func() map[string]fieldMatch {
	known := map[string]fieldMatch{}
	for field, names := range columnNamesByField() {
		unambiguous, ambiguous, _ := strings.Cut(names, "|")
		for i, name := range strings.Fields(unambiguous) {
			known[name] = fieldMatch{field: field, rank: i}
		}
		for i, name := range strings.Fields(ambiguous) {
			known[name] = fieldMatch{field: field, rank: rankAmbiguous + i, ambiguous: true}
		}
	}
	return known
})

var (
	// bracketsPattern matches a remark in a name, such as "(required)".
	bracketsPattern = regexp.MustCompile(`\(.*\)|\[.*\]`)
	// wrapperPattern matches the name of a JSON object that only groups the link's own properties, as "meta." does
	// in "meta.validUntil".
	wrapperPattern = regexp.MustCompile(`^(?:meta|metadata|value|data|fields|attributes|options|settings)\.`)
	// nestedNamePattern matches a property of any other nested object, such as "owner.deleted", which does not
	// describe the link.
	nestedNamePattern = regexp.MustCompile(`^\w+\.\w+$`)
)

// matchName returns the field that a column's name suggests. For an unknown name, it guesses from the words in it.
func matchName(name string) fieldMatch {
	if match, ok := knownNames()[normalizeName(name)]; ok {
		return match
	}
	name = wrapperPattern.ReplaceAllString(name, "")
	if nestedNamePattern.MatchString(name) {
		return fieldMatch{field: fieldUnknown}
	}
	return fieldMatch{field: splitWords(name).guessField(), rank: rankGuessed}
}

// newNameClassifier returns a function for sheet.Options.KindOf. It caches its results, because a JSON file repeats
// the same names in every record.
func newNameClassifier() func(name string) sheet.NameKind {
	const maxCachedNames = 10_000
	cache := map[string]sheet.NameKind{}
	return func(name string) sheet.NameKind {
		name = truncate(name, maxNameBytes)
		if kind, ok := cache[name]; ok {
			return kind
		}
		kind := classifyName(name)
		if len(cache) < maxCachedNames {
			cache[strings.Clone(name)] = kind
		}
		return kind
	}
}

func classifyName(name string) sheet.NameKind {
	field := matchName(name).field
	switch {
	case field == fieldUnknown || field.isAboutPeople():
		return sheet.UnknownName
	case field == fieldTarget || field == fieldShortURL:
		return sheet.URLName
	default:
		return sheet.KnownName
	}
}

// normalizeName removes what varies between spellings of a column's name: case, accents, spaces and punctuation. It
// keeps a remark in brackets only if that completes a known name, so "URL (required)" becomes "url", and
// "URL (short)" becomes "shorturl".
func normalizeName(name string) string {
	name = norm.NFKD.String(truncate(name, maxNameBytes))
	name = wrapperPattern.ReplaceAllString(name, "")
	base := lowerAlphanumeric(bracketsPattern.ReplaceAllString(name, ""))
	if base == "" {
		return ""
	}
	remark := lowerAlphanumeric(bracketsPattern.FindString(name))
	for _, combined := range []string{remark + base, base + remark} {
		if _, ok := knownNames()[combined]; ok {
			return combined
		}
	}
	return base
}

// lowerAlphanumeric returns the letters and digits of a name, in lower case.
func lowerAlphanumeric(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// truncate returns at most the first maxBytes of a text. It may cut a character in two.
func truncate(text string, maxBytes int) string {
	return text[:min(len(text), maxBytes)]
}
