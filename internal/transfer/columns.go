package transfer

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"atajo/internal/sheet"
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
	restricting = regexp.MustCompile(`passw|expir|limit|valid|disab|restrict`)
)

// columnKey drops all that varies between spellings of a name: "Long URL (required)" is "longurl".
func columnKey(name string) string {
	const longest = 200
	name = remark.ReplaceAllString(norm.NFKD.String(name[:min(len(name), longest)]), "")
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// layout says which columns of a table hold each field, the best first.
type layout struct {
	*sheet.Header
	columns [fieldCount][]int
	unknown []string
}

func newLayout(header *sheet.Header) *layout {
	l := &layout{Header: header}
	keys, known := make([]string, len(header.Names)), vocabulary()
	for i, name := range header.Names {
		keys[i] = columnKey(name)
		if m, ok := known[keys[i]]; ok {
			l.columns[m.field] = append(l.columns[m.field], i)
		} else if restricting.MatchString(keys[i]) {
			l.columns[fieldRouting] = append(l.columns[fieldRouting], i)
		} else if keys[i] != "" {
			l.unknown = append(l.unknown, sheet.Trim(name))
		}
	}
	for _, columns := range l.columns {
		slices.SortStableFunc(columns, func(a, b int) int { return known[keys[a]].rank - known[keys[b]].rank })
	}

	// Some names mean one thing alone, and another beside a clearer name.
	move := func(from, to field, names ...string) {
		if at := slices.IndexFunc(l.columns[from], func(i int) bool { return slices.Contains(names, keys[i]) }); at > 0 || (at == 0 && from != fieldTarget) {
			l.columns[to] = append(l.columns[to], l.columns[from][at])
			l.columns[from] = slices.Delete(l.columns[from], at, at+1)
		}
	}
	if !l.has(fieldTarget) {
		move(fieldCode, fieldTarget, "address")
	}
	move(fieldTarget, fieldShortURL, "link")
	if !l.has(fieldCode) && !l.has(fieldShortURL) {
		move(fieldTarget, fieldShortURL, "url")
	}
	if !l.has(fieldCode) && !l.has(fieldShortURL) { // {"faq": {"url": ...}}
		move(fieldIrrelevant, fieldCode, columnKey(sheet.MemberColumn))
	}
	if l.has(fieldShortURL) { // as of a campaign
		move(fieldCode, fieldIrrelevant, "source")
	}
	return l
}

func (l *layout) has(f field) bool { return len(l.columns[f]) > 0 }

// own reports whether Atajo wrote the table.
func (l *layout) own() bool { return l.has(fieldVersion) }

// scoreHeader is a sheet.Options.Score.
func scoreHeader(names []string) (score int) {
	l := newLayout(&sheet.Header{Names: names})
	if !l.has(fieldTarget) {
		return 0
	}
	for _, columns := range l.columns {
		score += len(columns)
	}
	return score
}
