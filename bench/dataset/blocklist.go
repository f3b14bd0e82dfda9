package dataset

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	// sharedHostCount is the number of hosts that have both listed URLs and the targets of links, as a site builder or
	// a document service does.
	sharedHostCount = 200
	// One in urlEntryInterval entries is a URL, and the others are hosts.
	urlEntryInterval = 5
	// One in sharedLinkInterval links leads to a shared host.
	sharedLinkInterval = 5
)

// BlockEntry is an entry of a blocklist.
type BlockEntry struct {
	Host string
	// Path is empty for an entry that blocks the whole host.
	Path string
}

// URL returns a URL that the entry blocks.
func (e BlockEntry) URL() string { return "https://" + e.Host + e.Path }

// BlockGenerator makes the entries of blocklists, and links that none of them blocks. Every entry has a serial number
// after a hyphen, in its host or its path. That keeps it apart from other entries, and from the links, which have none.
type BlockGenerator struct {
	rng         *rand.Rand
	sharedHosts []string
	serial      int
}

// NewBlockGenerator returns a generator that draws from rng.
func NewBlockGenerator(rng *rand.Rand) *BlockGenerator {
	g := &BlockGenerator{rng: rng}
	for range sharedHostCount {
		g.sharedHosts = append(g.sharedHosts, "sites."+RandomWord(rng, 7)+".example")
	}
	return g
}

// Entries returns n new entries. Four fifths are hosts. The rest are URLs, of which half are on shared hosts.
func (g *BlockGenerator) Entries(n int) []BlockEntry {
	entries := make([]BlockEntry, n)
	for i := range entries {
		switch {
		case i%urlEntryInterval != 0:
			entries[i] = BlockEntry{Host: g.newHost()}
		case g.rng.IntN(2) == 0:
			entries[i] = BlockEntry{Host: g.sharedHost(), Path: "/view/" + g.newName() + "/home"}
		default:
			path := "/wp-content/" + RandomWord(g.rng, 4+g.rng.IntN(20)) + "/login.php"
			entries[i] = BlockEntry{Host: g.newHost(), Path: path}
		}
	}
	return entries
}

// Links returns n links that no entry blocks. A fifth lead to shared hosts, beside the URLs that are listed there. Each
// of the others has a host of its own.
func (g *BlockGenerator) Links(n int) []Link {
	links := RandomLinks(g.rng, n)
	for i := 0; i < n; i += sharedLinkInterval {
		_, path, _ := strings.Cut(links[i].URL, ".example/")
		links[i].URL = "https://" + g.sharedHost() + "/view/" + path
	}
	return links
}

func (g *BlockGenerator) sharedHost() string { return g.sharedHosts[g.rng.IntN(len(g.sharedHosts))] }

func (g *BlockGenerator) newHost() string {
	subdomains := []string{"", "", "", "www.", "login.", "secure.account."}
	return subdomains[g.rng.IntN(len(subdomains))] + g.newName() + ".example"
}

func (g *BlockGenerator) newName() string {
	g.serial++
	return fmt.Sprintf("%s-%x", RandomWord(g.rng, 4+g.rng.IntN(10)), g.serial)
}

// BlocklistText returns the entries as a file: each host as a line of a hosts file, and each URL on a line of its own.
func BlocklistText(entries []BlockEntry) []byte {
	text := []byte("# A generated blocklist\n")
	for _, entry := range entries {
		if entry.Path == "" {
			text = fmt.Appendln(text, "0.0.0.0", entry.Host)
		} else {
			text = fmt.Appendln(text, entry.URL())
		}
	}
	return text
}
