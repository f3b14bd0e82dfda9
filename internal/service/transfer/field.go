package transfer

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"atajo/internal/lib/sheet"
)

// Field is what a column means.
type Field string

const (
	fieldTarget       Field = "target"
	fieldCode         Field = "code"
	fieldShortURL     Field = "shortUrl"
	fieldCustomURLs   Field = "customUrls" // more short URLs of the same row
	fieldDomain       Field = "domain"
	fieldTitle        Field = "title"
	fieldTags         Field = "tags"
	fieldClicks       Field = "clicks"
	fieldCreated      Field = "createdAt"
	fieldExpires      Field = "expiresAt"
	fieldStarts       Field = "startsAt"
	fieldMaxClicks    Field = "maxClicks"
	fieldClicksLeft   Field = "clicksLeft"
	fieldExpiredURL   Field = "expiredUrl"
	fieldForwardQuery Field = "forwardQuery"
	fieldRules        Field = "rules"
	fieldSplit        Field = "split"
	fieldStatus       Field = "status"
	fieldLocked       Field = "locked"
	fieldDisabled     Field = "disabled" // also any restriction that cannot carry over
	fieldEnabled      Field = "enabled"
	fieldPassword     Field = "password"
	fieldPasswordHash Field = "passwordHash"
	fieldRegex        Field = "regex"   // the row's source is a pattern
	fieldRouting      Field = "routing" // targets by device or place, which cannot carry over
	fieldIgnore       Field = "ignore"
	fieldUnknown      Field = ""

	// These count only in Atajo's own files.
	fieldVersion     Field = "atajo"
	fieldType        Field = "type"
	fieldKind        Field = "kind"
	fieldOwner       Field = "owner"
	fieldSpent       Field = "spentClicks"
	fieldRootURL     Field = "rootUrl"
	fieldNotFoundURL Field = "notFoundUrl"
	fieldHost        Field = "host"
)

// Fields returns those that a user may want to give a column.
func Fields() []Field {
	return []Field{
		fieldTarget, fieldCode, fieldShortURL, fieldCustomURLs, fieldDomain, fieldTitle, fieldTags, fieldClicks,
		fieldCreated, fieldExpires, fieldStarts, fieldMaxClicks, fieldExpiredURL, fieldForwardQuery, fieldStatus,
		fieldDisabled, fieldEnabled, fieldPassword, fieldIgnore,
	}
}

func ownFields() []Field {
	return []Field{
		fieldVersion, fieldType, fieldKind, fieldOwner, fieldSpent, fieldRootURL, fieldNotFoundURL, fieldHost,
	}
}

// columnNames lists the names of each field's columns, as columnKey spells them, the
// clearest first. A name that stands after "|" often means something else.
//
// A row without a code is recognised in a later import by its title, tags and dates.
// So a new name for one of those fields would make such rows come in twice.
func columnNames() map[Field]string {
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
		fieldStarts:       `startsat starts startdate validsince validfrom activefrom notbefore`,
		fieldMaxClicks:    `maxclicks maxvisits clicklimit clickslimit visitlimit maxhits maxuses`,
		fieldClicksLeft:   `clicksleft visitsleft remainingclicks clicksremaining`,
		fieldExpiredURL:   `expiredurl expirationurl`,
		fieldForwardQuery: `forwardquery`,
		fieldRules:        `rules`,
		fieldSplit:        `split`,
		fieldStatus:       `status state linkstatus statuscode httpstatus httpcode actioncode redirectcode redirectstatus`,
		fieldLocked:       `locked`,
		fieldDisabled:     `disabled isdisabled isarchived isbanned isdeleted onetime singleuse`,
		fieldEnabled:      `enabled active isactive isenabled valid isvalid published`,
		fieldPassword:     `password protected passcode`,
		fieldPasswordHash: `passwordhash`,
		fieldRegex:        `regex isregex`,
		fieldRouting: `routing ios android geo iphoneurl androidurl spliturl testvariants hasredirectrules
			devicelongurlsios devicelongurlsandroid devicelongurlsdesktop`,
		fieldIgnore: `ignore ip updatedat lastedit importedclicks`,

		fieldVersion: `atajo`, fieldType: `type`, fieldKind: `kind`, fieldOwner: `owner`, fieldSpent: `spentclicks`,
		fieldRootURL: `rooturl`, fieldNotFoundURL: `notfoundurl`, fieldHost: `host`,
	}
}

// meaning is what a name says about its column.
type meaning struct {
	field Field
	rank  int  // of two columns for one field, the lower wins
	vague bool // the name often means something else
}

// Ranks that are not places in columnNames.
const (
	rankOfWords = 100 // a name that is understood from its words
	rankOfVague = 200
)

var (
	vocabulary = sync.OnceValue(func() map[string]meaning {
		known := map[string]meaning{}
		for field, list := range columnNames() {
			plain, vague, _ := strings.Cut(list, "|")
			for i, name := range strings.Fields(plain) {
				known[name] = meaning{field: field, rank: i}
			}
			for i, name := range strings.Fields(vague) {
				known[name] = meaning{field: field, rank: rankOfVague + i, vague: true}
			}
		}
		return known
	})
	remark     = regexp.MustCompile(`\(.*\)|\[.*\]`)
	wordInName = regexp.MustCompile(`URLs?|\p{Lu}?\p{Ll}+|[\pL\pN]\p{Lu}*`)
	// A JSON record may keep its members in an object with such a name.
	plainParent = regexp.MustCompile(`^(?:meta|metadata|value|data|fields|attributes|options|settings)\.`)
	nestedName  = regexp.MustCompile(`^\w+\.\w+$`)
)

// meaningOf looks a name up, or else goes by its words.
func meaningOf(name string) meaning {
	if m, known := vocabulary()[columnKey(name)]; known {
		return m
	}
	name = plainParent.ReplaceAllString(name, "")
	if nestedName.MatchString(name) { // such as "owner.deleted", which is not about the link
		return meaning{}
	}
	return meaning{field: wordsOf(name).field(), rank: rankOfWords}
}

// newKindOf returns a sheet.Options.KindOf that remembers its answers.
func newKindOf() func(string) sheet.NameKind {
	const maxRemembered = 10_000
	kinds := map[string]sheet.NameKind{}
	return func(name string) sheet.NameKind {
		name = name[:min(len(name), maxNameBytes)]
		kind, known := kinds[name]
		if known {
			return kind
		}
		switch meaningOf(name).field {
		case fieldUnknown:
			kind = sheet.UnknownName
		case fieldTarget, fieldShortURL:
			kind = sheet.URLName
		default:
			kind = sheet.KnownName
		}
		if len(kinds) < maxRemembered {
			kinds[strings.Clone(name)] = kind
		}
		return kind
	}
}

// maxNameBytes is how much of a column's name counts.
const maxNameBytes = 200

// columnKey drops all that varies between spellings of a name. A remark counts only
// if it completes a known one: "URL (required)" is "url", and "URL (short)" is "shorturl".
func columnKey(name string) string {
	name = norm.NFKD.String(name[:min(len(name), maxNameBytes)])
	name = plainParent.ReplaceAllString(name, "")
	key, aside := lettersOf(remark.ReplaceAllString(name, "")), lettersOf(remark.FindString(name))
	for _, whole := range []string{aside + key, key + aside} {
		if _, known := vocabulary()[whole]; known && key != "" {
			return whole
		}
	}
	return key
}

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// words are those of a name, in lower case.
type words []string

func wordsOf(name string) words {
	name = remark.ReplaceAllString(norm.NFKC.String(name[:min(len(name), maxNameBytes)]), "")
	found := wordInName.FindAllString(name, -1)
	for i, word := range found {
		found[i] = strings.ToLower(word)
	}
	return found
}

func (w words) has(list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(w, word) })
}

func (w words) hasPart(list string) bool {
	joined := strings.Join(w, " ")
	return slices.ContainsFunc(strings.Fields(list), func(part string) bool { return strings.Contains(joined, part) })
}

// are reports whether one word is in the first list, and each of the others in either.
func (w words) are(list, others string) bool {
	allowed := strings.Fields(list + " " + others)
	return w.has(list) && !slices.ContainsFunc(w, func(word string) bool { return !slices.Contains(allowed, word) })
}

// until is that word in the languages in which spreadsheets are most often kept.
const until = "until till bis hasta jusqu até"

// field takes any hint of a restriction, but for an address or a target it must
// know every word: "shortLinkCode" is a code, and "country code" is not.
func (w words) field() Field {
	const (
		url   = "url link uri address page path"
		old   = "short shortened shortener tiny vanity go old previous legacy source from"
		moved = "new target destination dest long final to"
		date  = "date time at on day link"
		valid = "valid active available good live"
	)
	switch {
	case w.hasPart("passw"):
		return fieldPassword
	case w.hasPart("expir deadline ablauf caduc vencim scadenza"), w.has(until + " ttl"), w.are("end ends", date),
		w.has(valid) && w.has("to through thru"):
		return fieldExpires
	case w.are("start starts begin begins activation", date), w.has(valid) && w.has("from since after"):
		return fieldStarts
	case w.has("max maximum limit") && w.hasPart("click visit hit use view scan"):
		return fieldMaxClicks
	case w.hasPart("disab restrict"), w.has("limit limited valid validity"),
		w.has("archived banned blocked deactivated deleted inactive paused revoked suspended"):
		return fieldDisabled
	case w.are("code slug alias keyword key hash shortcode", "url link shortlink shorturl custom "+old),
		w.are("id name", "short link url") && w.has("short"):
		return fieldCode
	case w.are(old, url+" redirect") && len(w) > 1:
		return fieldShortURL
	case w.are(moved, url+" redirect redirects original") && len(w) > 1:
		return fieldTarget
	}
	return fieldUnknown
}

// includesLastDay reports whether a date in such a column is the last day on which
// the link works, and not the first on which it does not.
func includesLastDay(name string) bool {
	w := wordsOf(name)
	return w.has(until+" to through thru end ends deadline") || w.hasPart("validuntil validto validthrough enddate")
}
