package transfer

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// nameWords holds the words of a column's name, in lower case. They are used to guess what an unknown name means.
// Each list that its methods take is a string of words separated by spaces.
type nameWords []string

// wordPattern matches one word of a name that is in camel case or has separators.
var wordPattern = regexp.MustCompile(`URLs?|\p{Lu}?\p{Ll}+|[\pL\pN]\p{Lu}*`)

// untilWords is "until" in the languages in which spreadsheets are most often kept.
const untilWords = "until till bis hasta jusqu até"

// splitWords returns the words of a name, without those of a remark in brackets.
func splitWords(name string) nameWords {
	name = norm.NFKC.String(truncate(name, maxNameBytes))
	name = bracketsPattern.ReplaceAllString(name, "")
	words := wordPattern.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// hasAny reports whether one of the words is in the list.
func (w nameWords) hasAny(list string) bool {
	return slices.ContainsFunc(strings.Fields(list), func(word string) bool { return slices.Contains(w, word) })
}

// hasSubstring reports whether one of the words contains an item of the list.
func (w nameWords) hasSubstring(list string) bool {
	joined := strings.Join(w, " ")
	return slices.ContainsFunc(strings.Fields(list), func(part string) bool { return strings.Contains(joined, part) })
}

// consistsOf reports whether at least one of the words is in required, and every word is in required or optional.
func (w nameWords) consistsOf(required, optional string) bool {
	allowed := strings.Fields(required + " " + optional)
	isOther := func(word string) bool { return !slices.Contains(allowed, word) }
	return w.hasAny(required) && !slices.ContainsFunc(w, isOther)
}

// guessField returns the field that the words suggest, or fieldUnknown.
//
// Any hint of a restriction is enough, because overlooking one would open a link that was closed. For an address or
// a target, every word must fit: "shortLinkCode" is a code, but "country code" is not.
func (w nameWords) guessField() Field {
	const (
		urlWords    = "url link uri address page path"
		shortWords  = "short shortened shortener tiny vanity go old previous legacy source from"
		targetWords = "new target destination dest long final to"
		dateWords   = "date time at on day link"
		validWords  = "valid active available good live"
	)
	suggestsExpiry := w.hasSubstring("expir deadline ablauf caduc vencim scadenza") ||
		w.hasAny(untilWords+" ttl") ||
		w.consistsOf("end ends", dateWords) ||
		(w.hasAny(validWords) && w.hasAny("to through thru"))
	suggestsStart := w.consistsOf("start starts begin begins activation", dateWords) ||
		(w.hasAny(validWords) && w.hasAny("from since after"))
	suggestsClickLimit := w.hasAny("max maximum limit") && w.hasSubstring("click visit hit use view scan")
	suggestsDisabled := w.hasSubstring("disab restrict") ||
		w.hasAny("limit limited valid validity") ||
		w.hasAny("archived banned blocked deactivated deleted inactive paused revoked suspended")
	const codeQualifiers = "url link shortlink shorturl custom " + shortWords
	suggestsCode := w.consistsOf("code slug alias keyword key hash shortcode", codeQualifiers) ||
		(w.consistsOf("id name", "short link url") && w.hasAny("short"))
	suggestsShortURL := len(w) > 1 && w.consistsOf(shortWords, urlWords+" redirect")
	suggestsTarget := len(w) > 1 && w.consistsOf(targetWords, urlWords+" redirect redirects original")

	switch {
	case w.hasSubstring("passw"):
		return fieldPassword
	case suggestsExpiry:
		return fieldExpires
	case suggestsStart:
		return fieldStarts
	case suggestsClickLimit:
		return fieldMaxClicks
	case suggestsDisabled:
		return fieldDisabled
	case suggestsCode:
		return fieldCode
	case suggestsShortURL:
		return fieldShortURL
	case suggestsTarget:
		return fieldTarget
	default:
		return fieldUnknown
	}
}

// isInclusiveEnd reports whether an expiry date under this name is the last day on which the link works, as it is
// under "Valid until". Otherwise the date is the first day on which the link does not work.
func (w nameWords) isInclusiveEnd() bool {
	return w.hasAny(untilWords+" to through thru end ends deadline") ||
		w.hasSubstring("validuntil validto validthrough enddate")
}
