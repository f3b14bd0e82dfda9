package visitor

import (
	"cmp"
	"strings"
)

// botDetector tells the user agents of programs from those of people. An agent is
// a program's if any of these is true:
//
//   - It has a well-known name, such as "Googlebot" or "curl".
//   - It has a word for the work that it does, such as "crawler" or "preview".
//   - It gives a way to contact its operator, such as a URL.
//   - It does not have the structure of a browser's or an app's agent.
//
// Unknown words alone prove nothing, because every app adds some of its own to
// the agent of its in-app browser.
//
// The go-useragent library has an IsBot method, but that looks only for a short
// list of words. It finds at most a quarter of the crawlers in the public lists
// of TestPublicListsAreToldApart, where these rules find over 95%. It also gives
// neither a bot's name nor whether its request is Unattended.
//
// A botDetector is immutable once newBotDetector has returned it.
type botDetector struct {
	knownBots map[string]knownBot // by product name, in lower case
	words     map[string]signal   // by whole word, in lower case
	stems     [26][]stem          // by first letter, from 'a' to 'z'
}

// signal is what a word in a user agent suggests about its sender. The values are
// ordered, and the greatest one in an agent prevails.
type signal uint8

const (
	signalNone    signal = iota
	signalBrowser        // Ordinary browsers send the word, so it is not a bot's name.
	signalProgram        // Only programs send it, including HTTP libraries.
	signalCrawler        // Only programs that find links by themselves send it.
	signalPreview        // Only link previews and mail scanners send it.
)

// knownBot is a well-known program.
type knownBot struct {
	name   string // as it is shown in statistics
	signal signal
}

// stem is a string that gives a signal even when it is part of a longer word.
type stem struct {
	text   string
	signal signal
}

func newBotDetector() *botDetector {
	d := &botDetector{knownBots: map[string]knownBot{}, words: map[string]signal{}}

	d.addKnownBots(previewNames, signalPreview)
	d.addKnownBots(crawlerNames, signalCrawler)
	d.addKnownBots(clientNames, signalProgram)

	d.addWords(browserWords, signalBrowser)
	d.addWords(programWords, signalProgram)
	d.addWords(crawlerWords, signalCrawler)
	d.addWords(previewWords, signalPreview)

	d.addStems(programStems, signalProgram)
	d.addStems(crawlerStems, signalCrawler)
	d.addStems(previewStems, signalPreview)
	return d
}

func (d *botDetector) addKnownBots(list string, s signal) {
	for entry := range strings.FieldsSeq(list) {
		token, shownAs, _ := strings.Cut(entry, "=")
		d.knownBots[strings.ToLower(token)] = knownBot{name: cmp.Or(shownAs, token), signal: s}
	}
}

func (d *botDetector) addWords(list string, s signal) {
	for word := range strings.FieldsSeq(list) {
		d.words[word] = s
	}
}

func (d *botDetector) addStems(list string, s signal) {
	for text := range strings.FieldsSeq(list) {
		letter := text[0] - 'a'
		d.stems[letter] = append(d.stems[letter], stem{text: text, signal: s})
	}
}

// detect returns the description of the bot that sent userAgent, or false if a
// person sent it. lower must be lowerASCII(userAgent).
func (d *botDetector) detect(userAgent, lower string) (bot Agent, isBot bool) {
	e := d.gatherEvidence(userAgent, lower)
	switch {
	case e.known.name == "facebookexternalhit" && strings.Contains(lower, "twitterbot"):
		// The previews of Apple's iMessage claim to be both of these bots at once.
		return Agent{Bot: "iMessage", Unattended: true}, true
	case isOfficeClick(lower):
		return Agent{}, false
	case strings.HasPrefix(lower, "microsoft office"):
		// Apart from following clicks, Office probes servers for what they support.
		return Agent{Bot: "MSOffice", Unattended: true}, true
	case e.known.name == "WhatsApp" && strings.HasPrefix(lower, "mozilla/") && strings.Contains(lower, "webkit/"):
		// WhatsApp's in-app browser sends the same name as its link previews.
		return Agent{}, false
	case e.known.name == "" && e.strongest < signalProgram && hasBrowserStructure(lower):
		return Agent{}, false
	case e.known.name == "" && isInAppBrowser(lower):
		return Agent{}, false
	}
	name := cmp.Or(e.known.name, e.suggestiveName, e.firstName, unknownName)
	return Agent{Bot: strings.Clone(name), Unattended: !isHTTPClient(e, lower)}, true
}

// isHTTPClient reports whether a program is a tool that people point at a link,
// such as curl or the HTTP library of a script. Those give a name and a version.
// Unlike crawlers and scanners, they neither imitate a browser nor say who
// operates them.
func isHTTPClient(e evidence, lower string) bool {
	switch {
	case max(e.strongest, e.known.signal) >= signalCrawler:
		return false
	case e.known.signal == signalProgram:
		return true
	case e.hasContact || strings.Contains(lower, "mozilla/"):
		return false
	}
	firstField, _, _ := strings.Cut(lower, " ")
	hasNameAndVersion := e.firstName != "" && strings.Contains(firstField, "/")
	return hasNameAndVersion || e.strongest == signalProgram
}
