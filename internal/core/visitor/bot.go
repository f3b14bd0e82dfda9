package visitor

import (
	"cmp"
	"strings"
)

const maxBotNameBytes = 32

// botRules tells programs from people. An agent is a program's if it has a
// well-known name, says what work it does, gives a way to reach its owner, or
// is not shaped like a browser's. Mere unknown words prove nothing, because
// every app adds its own to its in-app browser.
type botRules struct {
	known map[string]knownName // by token, in lower case
	terms map[string]term      // by whole word
	stems [26][]stem           // by first letter
}

// A term is what a word suggests. A greater one is stronger evidence.
type term uint8

const (
	termNone    term = iota
	termBrowser      // every browser says it, so it names nothing
	termProgram      // only programs say it, HTTP libraries among them
	termCrawler      // only programs that find their own links say it
	termPreview      // only previews and mail scanners say it
)

// knownName is a well-known program, and what kind it is.
type knownName struct {
	name string
	kind term
}

// A stem is a term that counts inside a longer word too.
type stem struct {
	text string
	term term
}

func newBotRules() *botRules {
	r := &botRules{known: map[string]knownName{}, terms: map[string]term{}}
	r.addNames(previewNames, termPreview)
	r.addNames(crawlerNames, termCrawler)
	r.addNames(clientNames, termProgram)
	for term, words := range map[term]string{
		termBrowser: browserWords, termProgram: programWords, termCrawler: crawlerWords, termPreview: previewWords,
	} {
		for word := range strings.FieldsSeq(words) {
			r.terms[word] = term
		}
	}
	for term, stems := range map[term]string{termProgram: programStems, termCrawler: crawlerStems, termPreview: previewStems} {
		for text := range strings.FieldsSeq(stems) {
			r.stems[text[0]-'a'] = append(r.stems[text[0]-'a'], stem{text, term})
		}
	}
	return r
}

func (r *botRules) addNames(list string, kind term) {
	for entry := range strings.FieldsSeq(list) {
		token, name, _ := strings.Cut(entry, "=")
		r.known[strings.ToLower(token)] = knownName{name: cmp.Or(name, token), kind: kind}
	}
}

// match reports whether agent is a program's, and which. lower is agent in
// lower case.
func (r *botRules) match(agent, lower string) (bot Agent, ok bool) {
	e := r.gather(agent, lower)
	switch {
	case e.known.name == "facebookexternalhit" && strings.Contains(lower, "twitterbot"):
		return Agent{Bot: "iMessage", Automatic: true}, true // It poses as both at once.
	case opensForPerson(lower):
		return Agent{}, false
	case strings.HasPrefix(lower, "microsoft office"): // its discovery of what a server can do
		return Agent{Bot: "MSOffice", Automatic: true}, true
	case e.known.name == "WhatsApp" && strings.HasPrefix(lower, "mozilla/") && strings.Contains(lower, "webkit/"):
		return Agent{}, false // The app's own browser has the same name as its preview.
	case e.known.name == "" && (e.strongest < termProgram && browserShaped(lower) || inApp(lower)):
		return Agent{}, false
	}
	name := cmp.Or(e.known.name, e.telling, e.unusual, unknown)
	return Agent{Bot: strings.Clone(name), Automatic: !e.isHTTPClient(lower)}, true
}

// isHTTPClient reports whether a program is one that people point at a link, such
// as curl or a script's library. Those give a name and a version. They neither
// pose as a browser nor say who runs them, as crawlers and scanners do.
func (e evidence) isHTTPClient(agent string) bool {
	switch {
	case max(e.strongest, e.known.kind) >= termCrawler:
		return false
	case e.known.kind == termProgram:
		return true
	}
	first, _, _ := strings.Cut(agent, " ")
	nameAndVersion := e.unusual != "" && strings.Contains(first, "/") && !strings.Contains(agent, "mozilla/")
	return !e.hasContact && (nameAndVersion || e.strongest == termProgram && !strings.Contains(agent, "mozilla/"))
}

// opensForPerson reports whether agent is that of an Office program in which
// somebody has clicked. It follows the link itself before it hands the browser
// a URL, so its request is the person's click, but must not spend a one-time link.
func opensForPerson(agent string) bool {
	if strings.HasPrefix(agent, "microsoft office/") || strings.Contains(agent, "(compatible; ms-office") {
		return true
	}
	// On a Mac the program's name follows a browser's platform, and elsewhere the maker's name.
	if strings.HasPrefix(agent, "mozilla/5.0 (macintosh") {
		_, agent, _ = strings.Cut(agent, ") ")
	}
	program := strings.TrimPrefix(strings.TrimPrefix(agent, "microsoft "), "office ")
	switch program[:span(program, isLetter)] {
	case "word", "excel", "powerpoint", "onenote", "visio":
		return true
	case "outlook":
		return program != agent || strings.HasPrefix(program, "outlook/")
	}
	return false
}

// evidence is what the fields of one agent say. Its names alias that agent.
type evidence struct {
	strongest  term
	hasContact bool      // it gives a way to reach its owner
	known      knownName // the first well-known name of the strongest kind
	telling    string    // the first name with a program's stem in it
	unusual    string    // the first name that browsers do not use
}

func (r *botRules) gather(agent, lower string) (e evidence) {
	reserved := reservedPart(lower)
	lower = withoutModel(lower)
	for start, end := range fields(lower) {
		field := lower[start:end]
		token := productName(field)
		if r.terms[token] == termBrowser && !strings.Contains(field, "@") && !strings.HasPrefix(field[len(token):], ".") {
			continue
		}
		if isContact(field) {
			e.strongest, e.hasContact = max(e.strongest, termProgram), true
			if containsAny(field, ":", "@", "www.") {
				continue
			}
		}
		if known, ok := r.known[token]; ok && known.kind > e.known.kind {
			e.known = known
		}
		term := r.weigh(field)
		if 2 < len(token) && len(token) <= maxBotNameBytes {
			name := agent[start : start+len(token)]
			e.unusual = cmp.Or(e.unusual, name)
			if term >= termProgram && !r.isPlainWord(token) {
				e.telling = cmp.Or(e.telling, name)
			}
			intrudes := start < reserved && len(token) > 3 && isLetter(token[len(token)-1])
			if intrudes || isFleetName(token) {
				term = max(term, termCrawler)
			}
		}
		e.strongest = max(e.strongest, term)
	}
	return e
}

// isFleetName reports whether token is named as Google names its fetchers, or as
// assistants name those that act for a user.
func isFleetName(token string) bool {
	return strings.HasPrefix(token, "google-") || strings.HasSuffix(token, "-google") || strings.HasSuffix(token, "-user")
}

// isPlainWord reports whether token only describes a program, as "crawler" does.
func (r *botRules) isPlainWord(token string) bool {
	switch token {
	case "bot", "robot", "crawler", "spider", "scanner", "monitor", "fetcher", "checker", "preview":
		return true
	}
	return r.terms[token] != termNone
}

// weigh returns the strongest term among the words of field.
func (r *botRules) weigh(field string) term {
	strongest := termNone
	for i := 0; i < len(field); i++ {
		word := field[i : i+span(field[i:], isLetter)]
		if len(word) > 2 {
			strongest = max(strongest, r.weighWord(word))
		}
		i += len(word)
	}
	return strongest
}

func (r *botRules) weighWord(word string) term {
	strongest, ok := r.terms[word]
	if ok {
		return strongest
	}
	if strings.HasSuffix(word, "bot") {
		strongest = termCrawler // Inside a word, these letters are mostly chance.
	}
	for ; len(word) > 2; word = word[1:] {
		for _, stem := range r.stems[word[0]-'a'] {
			if stem.text[1] == word[1] && strings.HasPrefix(word, stem.text) {
				strongest = max(strongest, stem.term)
			}
		}
	}
	return strongest
}
