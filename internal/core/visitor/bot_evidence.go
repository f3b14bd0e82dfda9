package visitor

import (
	"cmp"
	"strings"
)

const (
	// minWordBytes is the length of the shortest word or name that has any meaning.
	minWordBytes = 3
	// maxBotNameBytes is the length limit of a name that is taken from a user agent.
	maxBotNameBytes = 32
)

// evidence sums up what the fields of one user agent suggest about its sender.
type evidence struct {
	strongest  signal // the greatest signal of any field
	hasContact bool   // whether a field is a URL, an email address or a domain name

	// These are the candidates for a bot's name, from the best to the worst. Each is
	// empty if there is none. The last two alias the user agent.
	known          knownBot // the first well-known bot among those with the greatest signal
	suggestiveName string   // the first name that contains a program's word, as "LinkChecker" does
	firstName      string   // the first name that ordinary browsers do not send
}

// gatherEvidence examines each field of userAgent. lower must be
// lowerASCII(userAgent).
func (d *botDetector) gatherEvidence(userAgent, lower string) evidence {
	fixedEnd := fixedPrefixLen(lower)
	lower = blankDeviceModel(lower)

	var e evidence
	for start, end := range fields(lower) {
		field := lower[start:end]
		name := productName(field)
		if d.isBrowserField(field, name) {
			continue
		}
		if isContact(field) {
			e.hasContact = true
			e.strongest = max(e.strongest, signalProgram)
			// A bare domain can supply the bot's name, but a URL or an email address cannot.
			if containsAny(field, ":", "@", "www.") {
				continue
			}
		}
		if known, ok := d.knownBots[name]; ok && known.signal > e.known.signal {
			e.known = known
		}
		fieldSignal := d.fieldSignal(field)
		e.strongest = max(e.strongest, fieldSignal)

		if len(name) < minWordBytes || len(name) > maxBotNameBytes {
			continue
		}
		originalCase := userAgent[start : start+len(name)]
		e.firstName = cmp.Or(e.firstName, originalCase)
		if fieldSignal >= signalProgram && !d.isGenericWord(name) {
			e.suggestiveName = cmp.Or(e.suggestiveName, originalCase)
		}
		insideFixedPrefix := start < fixedEnd && looksLikeWord(name)
		if insideFixedPrefix || isFetcherName(name) {
			e.strongest = max(e.strongest, signalCrawler)
		}
	}
	return e
}

// isBrowserField reports whether a field, which begins with name, is one that
// ordinary browsers send. An email address or a domain that happens to begin with
// a browser's word is not.
func (d *botDetector) isBrowserField(field, name string) bool {
	return d.words[name] == signalBrowser && !strings.Contains(field, "@") && !strings.HasPrefix(field[len(name):], ".")
}

// looksLikeWord tells a name from the short codes in a browser's platform, such as
// "sp2" and "aarch64".
func looksLikeWord(name string) bool {
	return len(name) > minWordBytes && isLetter(name[len(name)-1])
}

// isFetcherName reports whether name follows the pattern of Google's fetchers, or
// that of the AI assistants that fetch pages for a user, such as "chatgpt-user".
func isFetcherName(name string) bool {
	return strings.HasPrefix(name, "google-") || strings.HasSuffix(name, "-google") || strings.HasSuffix(name, "-user")
}

// isGenericWord reports whether name only describes a kind of program, as
// "crawler" does, and so makes a poor name for one.
func (d *botDetector) isGenericWord(name string) bool {
	switch name {
	case "bot", "robot", "crawler", "spider", "scanner", "monitor", "fetcher", "checker", "preview":
		return true
	}
	return d.words[name] != signalNone
}

// fieldSignal returns the greatest signal among the words of a field. A word is a
// run of letters.
func (d *botDetector) fieldSignal(field string) signal {
	strongest := signalNone
	for i := 0; i < len(field); i++ {
		word := field[i : i+prefixLen(field[i:], isLetter)]
		if len(word) >= minWordBytes {
			strongest = max(strongest, d.wordSignal(word))
		}
		i += len(word)
	}
	return strongest
}

// wordSignal returns the signal of a listed word, or else the greatest signal of
// the stems that the word contains.
func (d *botDetector) wordSignal(word string) signal {
	if listed, ok := d.words[word]; ok {
		return listed
	}
	strongest := signalNone
	// "bot" is not a stem, because in the middle of a word it is mostly chance.
	if strings.HasSuffix(word, "bot") {
		strongest = signalCrawler
	}
	for suffix := word; len(suffix) >= minWordBytes; suffix = suffix[1:] {
		for _, stem := range d.stems[suffix[0]-'a'] {
			// Comparing the second letter rules out most stems without a call.
			if stem.text[1] == suffix[1] && strings.HasPrefix(suffix, stem.text) {
				strongest = max(strongest, stem.signal)
			}
		}
	}
	return strongest
}
