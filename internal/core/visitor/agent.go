package visitor

import (
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/medama-io/go-useragent"
)

// MaxAgentBytes is how much of a User-Agent header is looked at.
const MaxAgentBytes = 512

// unknown names what is there but cannot, or must not, be named.
const unknown = "(unknown)"

// memoSets bounds the memo to twice as many agents: about 2 MB when full.
const memoSets = 1 << 13

// Agent is what a User-Agent header says about a visitor.
type Agent struct {
	// Bot is a program's name, without its version, and "" for a person. It is
	// "(unknown)", or at most 32 ASCII letters, digits, '-' and '_'.
	Bot string
	// Automatic marks a request that must not spend a one-time link, because the
	// link's reader is still to come: that of a preview, a scanner, a crawler, an
	// empty agent or an Office program. People, curl and HTTP libraries are asked.
	Automatic bool
	// Browser, System and Device come from closed lists. They are "" when
	// unknown, and for bots.
	Browser, System, Device string
}

// AgentParser classifies User-Agent headers and remembers recent answers in bounded
// memory. It is safe for concurrent use.
type AgentParser struct {
	parser *useragent.Parser
	bots   *botRules
	seed   maphash.Seed
	memo   [memoSets][2]atomic.Pointer[answer]
}

// An answer is filed under the header's hash alone. The seed is secret, so
// nobody can aim for a collision, and chance gives one in 2^50 misses.
type answer struct {
	hash  uint64
	agent Agent
}

// parser is shared, because it never changes, and its trie takes the garbage
// collector as long as 25,000 cached links do.
var parser = sync.OnceValue(useragent.NewParser)

// NewAgentParser returns a classifier with an empty memo.
func NewAgentParser() *AgentParser {
	return &AgentParser{parser: parser(), bots: newBotRules(), seed: maphash.MakeSeed()}
}

// Classify tells who sent userAgent, which may hold any bytes. Neither Agents
// nor the result keeps its memory, so it may alias a buffer that is reused.
func (a *AgentParser) Classify(userAgent string) Agent {
	userAgent = userAgent[:min(len(userAgent), MaxAgentBytes)]
	hash := maphash.String(a.seed, userAgent)
	set := &a.memo[hash%memoSets]
	for i := range set {
		if known := set[i].Load(); known != nil && known.hash == hash {
			return known.agent
		}
	}
	agent := a.classify(userAgent)
	set[1].Store(set[0].Swap(&answer{hash, agent}))
	return agent
}

func (a *AgentParser) classify(userAgent string) Agent {
	lower := lowerASCII(userAgent)
	if bot, ok := a.bots.match(userAgent, lower); ok {
		return bot
	}
	person := describePerson(a.parser.Parse(userAgent), lower)
	person.Automatic = opensForPerson(lower)
	return person
}
