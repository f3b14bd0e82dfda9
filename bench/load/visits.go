package load

import (
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"atajo/bench/dataset"
)

// visitCount is the length of the sequence that Visits returns. It lasts through all the turns of a scenario at 60,000
// requests a second. Against a faster server, the load generator wraps around to the start.
const visitCount = 2_500_000

// The population of visitors.
const (
	visitorCount    = 100_000
	botProbability  = 0.1
	ipv6Probability = 0.2
)

// The population of referrers.
const (
	referrerHostCount = 300
	pagesPerHost      = 20
	directProbability = 0.4 // that a visit has no referrer
)

// Visits returns the columns of visits to the links with varied referrers, user agents and client addresses. The first
// column's Order holds the index of the link for each visit. Every request also carries the given headers.
func Visits(rng *rand.Rand, host string, links []dataset.Link, popularity Distribution, headers ...string) []Column {
	heads := visitRequests(host, links, headers...)
	for i := range heads {
		// The other columns add more headers, so the blank line that ends the head must go.
		heads[i] = strings.TrimSuffix(heads[i], "\r\n")
	}
	return []Column{
		{Parts: heads, Order: popularity(rng, len(heads), visitCount)},
		referrerColumn(rng, visitCount),
		visitorColumn(rng, visitCount),
	}
}

// OffsetAfter returns where the sequence of Visits goes on after n of them, as a fraction of its length.
func OffsetAfter(n int64) float64 { return float64(n%visitCount) / visitCount }

// InsertAPICalls turns every n-th of the visits, which must come from Visits, into an authenticated GET /api/me.
func InsertAPICalls(visits []Column, n int, host, apiKey string) {
	call := rawRequest(http.MethodGet, host, "/api/me", "", KeepAlive, "Authorization: Bearer "+apiKey)
	heads := &visits[0]
	callIndex := len(heads.Parts)
	// The other columns add more headers, and the blank line that ends the head.
	heads.Parts = append(heads.Parts, strings.TrimSuffix(call, "\r\n"))
	for i := n - 1; i < len(heads.Order); i += n {
		heads.Order[i] = callIndex
	}
}

// referrerColumn returns a column of Referer headers, in which a direct visit has an empty part. The popularity of
// hosts follows a Zipf distribution, and the pages of one host are equally likely.
func referrerColumn(rng *rand.Rand, draws int) Column {
	subdomains := []string{"", "www.", "m.", "news."}
	var parts []string
	for range referrerHostCount {
		subdomain := subdomains[rng.IntN(len(subdomains))]
		host := subdomain + dataset.RandomWord(rng, 5+rng.IntN(8)) + ".example"
		for range pagesPerHost {
			path := "/" + dataset.RandomWord(rng, 6) + "/" + dataset.RandomWord(rng, 5+rng.IntN(30))
			parts = append(parts, "Referer: https://"+host+path+"\r\n")
		}
	}
	directIndex := len(parts)
	parts = append(parts, "")

	order := Zipf(rng, referrerHostCount, draws)
	for i, hostIndex := range order {
		order[i] = hostIndex*pagesPerHost + rng.IntN(pagesPerHost)
		if rng.Float64() < directProbability {
			order[i] = directIndex
		}
	}
	return Column{Parts: parts, Order: order}
}

// visitorColumn returns a column of User-Agent and X-Forwarded-For headers. It must be the last column, because each
// part ends with the blank line that ends a request's head.
//
// All visitors are equally active, and each keeps one address and one user agent. The popularity of user agents
// follows a Zipf distribution.
func visitorColumn(rng *rand.Rand, draws int) Column {
	browsers := browserUserAgents()
	bots := botUserAgents()
	browserIndexes := Zipf(rng, len(browsers), visitorCount)
	botIndexes := Zipf(rng, len(bots), visitorCount)

	parts := make([]string, visitorCount)
	for i := range parts {
		userAgent := browsers[browserIndexes[i]]
		if rng.Float64() < botProbability {
			userAgent = bots[botIndexes[i]]
		}
		parts[i] = "User-Agent: " + userAgent + "\r\nX-Forwarded-For: " + randomPublicAddr(rng).String() + "\r\n\r\n"
	}
	return Column{Parts: parts, Order: Uniform(rng, len(parts), draws)}
}

// randomPublicAddr returns an address that a client on the internet could have. It is only ever written in a header,
// and nothing is sent to it.
func randomPublicAddr(rng *rand.Rand) netip.Addr {
	var octets [16]byte
	for i := range octets {
		octets[i] = byte(rng.Uint32())
	}
	if rng.Float64() < ipv6Probability {
		// Move the address into 2a00::/12.
		octets[0] = 0x2a
		octets[1] &= 0x0f
		return netip.AddrFrom16(octets)
	}
	for isSpecialIPv4Block(octets[0]) {
		octets[0] = byte(rng.Uint32())
	}
	return netip.AddrFrom4([4]byte(octets[:4]))
}

// isSpecialIPv4Block reports whether the /8 with this first octet is multicast or above, or contains a special-purpose
// range such as a private network.
func isSpecialIPv4Block(firstOctet byte) bool {
	const firstMulticast = 224
	return firstOctet >= firstMulticast || slices.Contains([]byte{0, 10, 100, 127, 169, 172, 192, 198, 203}, firstOctet)
}
