//go:build linux

package main

import (
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
)

// zipf returns draws indexes below n, the k-th most popular in proportion to
// 1/k. Popularity is shuffled, so it owes nothing to the order of creation.
// (The standard library's Zipf needs an exponent above 1.)
func zipf(rng *rand.Rand, n, draws int) []int {
	cumulative := make([]float64, n)
	total := 0.0
	for rank := range cumulative {
		total += 1 / float64(rank+1)
		cumulative[rank] = total
	}
	byRank := rng.Perm(n)

	indexes := make([]int, draws)
	for i := range indexes {
		rank, _ := slices.BinarySearch(cumulative, rng.Float64()*total)
		indexes[i] = byRank[rank]
	}
	return indexes
}

// uniform returns draws indexes below n, all equally likely.
func uniform(rng *rand.Rand, n, draws int) []int {
	indexes := make([]int, draws)
	for i := range indexes {
		indexes[i] = rng.IntN(n)
	}
	return indexes
}

// drafts returns n links that have targets and no codes yet.
func drafts(rng *rand.Rand, n int) []link {
	links := make([]link, n)
	for i := range links {
		links[i].URL = randomTarget(rng)
	}
	return links
}

// randomTarget returns a URL whose length is log-normal, as on the web: 100
// bytes at the median, and over 300 for about one in thirty.
func randomTarget(rng *rand.Rand) string {
	const campaign = "?utm_source=newsletter&utm_medium=email&utm_campaign="
	length := min(int(100*math.Exp(0.6*rng.NormFloat64())), 2000)

	target := "https://" + randomWord(rng, 8) + ".example/" + randomWord(rng, 6)
	for len(target) < min(length, 100) {
		target += "/" + randomWord(rng, 3+rng.IntN(6))
	}
	if rest := length - len(target) - len(campaign); rest > 0 {
		target += campaign + randomWord(rng, rest)
	} else if rest := length - len(target); rest > 0 {
		target += randomWord(rng, rest)
	}
	return target
}

func randomWord(rng *rand.Rand, length int) string {
	word := make([]byte, length)
	for i := range word {
		word[i] = 'a' + byte(rng.IntN(26))
	}
	return string(word)
}

// browserHeaders is what Chrome sends when a person follows a link, less the
// user agent and the referrer.
const browserHeaders = `sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24", "Google Chrome";v="140"
sec-ch-ua-mobile: ?0
sec-ch-ua-platform: "Windows"
Upgrade-Insecure-Requests: 1
Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8,application/signed-exchange;v=b3;q=0.7
Sec-Fetch-Site: cross-site
Sec-Fetch-Mode: navigate
Sec-Fetch-User: ?1
Sec-Fetch-Dest: document
Accept-Encoding: gzip, deflate, br, zstd
Accept-Language: en-US,en;q=0.9`

const keepAliveHeaders = "Connection: keep-alive\n" + browserHeaders

// oneVisitor completes browserHeaders for a load that does not vary them.
const oneVisitor = `User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36
Referer: https://news.example.org/`

// visitRequests returns a request for each link.
func visitRequests(host string, links []link, headers ...string) []string {
	requests := make([]string, len(links))
	for i, link := range links {
		requests[i] = rawRequest(http.MethodGet, host, "/"+link.Code, "", headers...)
	}
	return requests
}

// rawRequest returns an HTTP/1.1 request. Each of headers is one or more lines.
func rawRequest(method, host, path, body string, headers ...string) string {
	head := method + " " + path + " HTTP/1.1\nHost: " + host + "\n" + strings.Join(headers, "\n") + "\n\n"
	return strings.ReplaceAll(head, "\n", "\r\n") + body
}
