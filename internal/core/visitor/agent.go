package visitor

import (
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/medama-io/go-useragent"
)

// MaxAgentBytes is how much of a User-Agent header is read.
const MaxAgentBytes = 512

// unknownName stands for a bot or a referrer whose name is missing, or is not
// safe to store because it could be an address or a secret.
const unknownName = "(unknown)"

// cacheSets is the number of sets in an AgentParser's cache. Each holds two
// entries, and a full cache takes about 2 MB.
const cacheSets = 1 << 13

// Agent is what a User-Agent header says about a visitor.
type Agent struct {
	// Bot is empty for a person. For a program it is the name without a version:
	// either "(unknown)", or at most 32 ASCII letters, digits, '-' and '_'.
	Bot string

	// Unattended is true if the link's intended reader is probably still to come, so
	// that this request must not use up a click of a link with a click limit. That
	// holds for link previews, scanners, crawlers, an empty header and Microsoft
	// Office. It is false for browsers, and for tools such as curl and HTTP
	// libraries, which fetch a link because somebody told them to.
	Unattended bool

	// App is the app whose in-app browser sent the header. A bot has none.
	App App

	// Browser, System and Device each have one of a fixed set of values. They are
	// empty if unknown, and for bots.
	Browser string
	System  string
	Device  string
}

// AgentParser classifies User-Agent headers, and caches recent results in bounded
// memory. It is safe for concurrent use.
//
// A botDetector first decides whether the header is a bot's. If it is not,
// describePerson takes the browser, system and device from the go-useragent
// library, and corrects them where the library is known to be wrong.
type AgentParser struct {
	library *useragent.Parser
	bots    *botDetector

	// cache is two-way set-associative: a header's hash selects a set, which holds
	// the two entries that were added to it last. A hit takes no lock and writes
	// nothing, unlike in a general-purpose cache that tracks the use of its entries.
	cache [cacheSets][2]atomic.Pointer[cachedAgent]
	seed  maphash.Seed
}

// cachedAgent is identified by the hash of its header alone, so the header does
// not have to be stored. The seed is secret, so nobody can construct a collision,
// and one happens by chance in about one of 2^50 misses.
type cachedAgent struct {
	hash  uint64
	agent Agent
}

// sharedLibraryParser returns the one library parser that all AgentParsers use. It
// is immutable, and is shared because each copy of its trie costs the garbage
// collector as much time as 25,000 cached links.
var sharedLibraryParser = sync.OnceValue(useragent.NewParser)

// NewAgentParser returns an AgentParser with an empty cache.
func NewAgentParser() *AgentParser {
	return &AgentParser{
		library: sharedLibraryParser(),
		bots:    newBotDetector(),
		seed:    maphash.MakeSeed(),
	}
}

// Classify returns what a User-Agent header says about its sender. userAgent may
// hold any bytes. Neither the parser nor the result keeps a reference to it, so
// it may alias a buffer that the caller reuses.
func (p *AgentParser) Classify(userAgent string) Agent {
	userAgent = userAgent[:min(len(userAgent), MaxAgentBytes)]
	hash := maphash.String(p.seed, userAgent)
	set := &p.cache[hash%cacheSets]
	for i := range set {
		if cached := set[i].Load(); cached != nil && cached.hash == hash {
			return cached.agent
		}
	}

	agent := p.classifyUncached(userAgent)
	previous := set[0].Swap(&cachedAgent{hash: hash, agent: agent})
	set[1].Store(previous)
	return agent
}

func (p *AgentParser) classifyUncached(userAgent string) Agent {
	lower := lowerASCII(userAgent)
	if bot, ok := p.bots.detect(userAgent, lower); ok {
		return bot
	}
	person := describePerson(p.library.Parse(userAgent), lower)
	person.Unattended = isOfficeClick(lower)
	person.App = detectApp(lower)
	return person
}
