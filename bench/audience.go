//go:build linux

package main

import (
	"math/rand/v2"
	"net/netip"
	"slices"
)

// The audience of a varied load. A share is the chance of each visit or visitor.
const (
	audienceSize = 100_000
	botShare     = 0.1
	ipv6Share    = 0.2

	referringHosts = 300
	pagesPerHost   = 20
	directShare    = 0.4
)

// visitors returns the last column of draws requests: who is visiting, and the
// end of the head. Visitors are equally active, and each keeps its address and
// its user agent. The popularity of agents is Zipf.
func visitors(rng *rand.Rand, draws int) column {
	browsers, bots := browserAgents(), botAgents()
	browserOf, botOf := zipf(rng, len(browsers), audienceSize), zipf(rng, len(bots), audienceSize)

	parts := make([]string, audienceSize)
	for i := range parts {
		agent := browsers[browserOf[i]]
		if rng.Float64() < botShare {
			agent = bots[botOf[i]]
		}
		parts[i] = "User-Agent: " + agent + "\r\nX-Forwarded-For: " + publicAddress(rng).String() + "\r\n\r\n"
	}
	return column{parts, uniform(rng, len(parts), draws)}
}

// referrers returns a column of Referer headers, empty for a direct visit. The
// popularity of hosts is Zipf, and a host's pages are equally likely.
func referrers(rng *rand.Rand, draws int) column {
	var parts []string
	for range referringHosts {
		host := []string{"", "www.", "m.", "news."}[rng.IntN(4)] + randomWord(rng, 5+rng.IntN(8)) + ".example"
		for range pagesPerHost {
			parts = append(parts, "Referer: https://"+host+"/"+randomWord(rng, 6)+"/"+randomWord(rng, 5+rng.IntN(30))+"\r\n")
		}
	}
	direct := len(parts)

	order := zipf(rng, referringHosts, draws)
	for i, host := range order {
		order[i] = host*pagesPerHost + rng.IntN(pagesPerHost)
		if rng.Float64() < directShare {
			order[i] = direct
		}
	}
	return column{append(parts, ""), order}
}

// publicAddress returns an address that a client on the internet could have. It
// is only ever written in a header.
func publicAddress(rng *rand.Rand) netip.Addr {
	var b [16]byte
	for i := range b {
		b[i] = byte(rng.Uint32())
	}
	if rng.Float64() < ipv6Share {
		b[0], b[1] = 0x2a, b[1]&0x0f // 2a00::/12
		return netip.AddrFrom16(b)
	}
	// Leave out multicast, and each /8 that holds a special range.
	for b[0] >= 224 || slices.Contains([]byte{0, 10, 100, 127, 169, 172, 192, 198, 203}, b[0]) {
		b[0] = byte(rng.Uint32())
	}
	return netip.AddrFrom4([4]byte(b[:4]))
}
