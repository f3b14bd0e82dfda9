package transfer

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// field is what a column means.
type field uint8

const (
	fieldTarget field = iota
	fieldCode
	fieldShortURL
	fieldCustomURLs // more short URLs of the same row
	fieldDomain
	fieldTitle
	fieldTags
	fieldClicks
	fieldCreated
	fieldExpires
	fieldStarts
	fieldMaxClicks
	fieldClicksLeft
	fieldExpiredURL
	fieldForwardQuery
	fieldRules
	fieldSplit
	fieldStatus
	fieldLocked

	// These count only in Atajo's own files.
	fieldVersion
	fieldType
	fieldKind
	fieldOwner
	fieldSpent
	fieldPasswordHash
	fieldRootURL
	fieldNotFoundURL
	fieldHost

	// A table may have several columns of each of these, and all count.
	fieldDisabling
	fieldEnabling
	fieldPassword
	fieldRouting // which Atajo cannot take over

	fieldIrrelevant
	fieldCount
)

// names are those of each field's columns, as columnKey spells them. Of two
// columns for one field, the earlier name wins.
func names() map[field]string {
	return map[field]string{
		fieldTarget: `longurl destinationurl originalurl targeturl destination target longlink originallink targetlink destinationlink
			redirecturl redirectto redirectsto fullurl finalurl landingpage landingpageurl desturl dest original long redirect to
			url link href uri website webaddress urls links`,
		fieldCode: `shortcode code keyword slashtag slug customslug alias customalias backhalf custombackhalf key urlkey path shortpath
			shortname shortid address source from`,
		fieldShortURL:     `shorturl shortlink bitlink shortenedurl shortenedlink secureshorturl tinyurl short sourceurl`,
		fieldCustomURLs:   `customlink customlinks custombitlink custombitlinks customurl`,
		fieldDomain:       `domain domainfullname shortdomain hostname domainname`,
		fieldTitle:        `title linktitle pagetitle name linkname description notes note label comment comments`,
		fieldTags:         `tags tag labels tagnames`,
		fieldClicks:       `clicks totalclicks clickcount visits visitcount visitscount visitssummarytotal totalvisits hits engagements totalengagements views`,
		fieldCreated:      `createdat datecreated created createddate creationdate createdon createdtime creationtime timestamp dateadded added date`,
		fieldExpires:      `expiresat expires expiry expiration expirydate expirationdate expiredate expirytime expirationtime expireat expireson expirein expiredat validuntil metavaliduntil enddate endsat`,
		fieldStarts:       `startsat starts startdate validsince validfrom metavalidsince activefrom`,
		fieldMaxClicks:    `maxclicks maxvisits metamaxvisits clicklimit clickslimit visitlimit maxhits`,
		fieldClicksLeft:   `clicksleft`,
		fieldExpiredURL:   `expiredurl expirationurl`,
		fieldForwardQuery: `forwardquery`,
		fieldRules:        `rules`,
		fieldSplit:        `split`,
		fieldStatus:       `status state linkstatus`,
		fieldLocked:       `locked`,

		fieldVersion: `atajo`, fieldType: `type`, fieldKind: `kind`, fieldOwner: `owner`, fieldSpent: `spentclicks`,
		fieldPasswordHash: `passwordhash`, fieldRootURL: `rooturl`, fieldNotFoundURL: `notfoundurl`, fieldHost: `host`,

		fieldDisabling: `disabled isdisabled disabledat archived isarchived archivedat banned isbanned deleted isdeleted deletedat
			inactive blocked paused suspended`,
		fieldEnabling: `active isactive enabled isenabled`,
		fieldPassword: `password haspassword passwordprotected ispasswordprotected protected passcode`,
		fieldRouting: `ios android geo iphoneurl androidurl spliturl testvariants hasredirectrules devicelongurlsios
			devicelongurlsandroid devicelongurlsdesktop`,
		fieldIrrelevant: `membername id ip updatedat importedclicks private`,
	}
}

// meaning is a name's field, and its place among that field's names.
type meaning struct {
	field field
	rank  int
}

var (
	vocabulary = sync.OnceValue(func() map[string]meaning {
		known := map[string]meaning{}
		for f, list := range names() {
			for rank, name := range strings.Fields(list) {
				known[name] = meaning{f, rank}
			}
		}
		return known
	})
	remark      = regexp.MustCompile(`\(.*\)|\[.*\]`)
	restricting = regexp.MustCompile(`expir|limit|valid|restrict`)
)

// meaningOf errs on the side of caution with an unknown name that hints at a restriction.
func meaningOf(key string) (m meaning, understood bool) {
	switch m, known := vocabulary()[key]; {
	case known:
		return m, true
	case strings.Contains(key, "passw"):
		return meaning{field: fieldPassword}, true
	case strings.Contains(key, "disab"):
		return meaning{field: fieldDisabling}, true
	}
	return meaning{field: fieldRouting}, restricting.MatchString(key)
}

// columnKey drops all that varies between spellings of a name. A remark counts only
// if it completes a known one: "URL (required)" is "url", and "URL (short)" is "shorturl".
func columnKey(name string) string {
	const longest = 200
	name = norm.NFKD.String(name[:min(len(name), longest)])
	key, aside := squeezed(remark.ReplaceAllString(name, "")), squeezed(remark.FindString(name))
	for _, whole := range [...]string{aside + key, key + aside} {
		if _, known := vocabulary()[whole]; known && key != "" {
			return whole
		}
	}
	return key
}

func squeezed(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
