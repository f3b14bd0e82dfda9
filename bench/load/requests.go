package load

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"

	"atajo/bench/dataset"
)

// Headers for visits. Each constant holds one or more header lines, separated by "\n".
const (
	// KeepAlive asks the server to leave the connection open.
	KeepAlive = "Connection: keep-alive"
	// CloseConnection asks the server to close the connection after its response.
	CloseConnection = "Connection: close"

	// BrowserHeaders are what Chrome sends when a person follows a link, without User-Agent and Referer.
	BrowserHeaders = `sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24", "Google Chrome";v="140"
sec-ch-ua-mobile: ?0
sec-ch-ua-platform: "Windows"
Upgrade-Insecure-Requests: 1
Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8,` +
		`application/signed-exchange;v=b3;q=0.7
Sec-Fetch-Site: cross-site
Sec-Fetch-Mode: navigate
Sec-Fetch-User: ?1
Sec-Fetch-Dest: document
Accept-Encoding: gzip, deflate, br, zstd
Accept-Language: en-US,en;q=0.9`

	// singleVisitorHeaders complete BrowserHeaders for visits that do not vary the user agent or the referrer.
	singleVisitorHeaders = "User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 " +
		"(KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36\n" +
		"Referer: https://news.example.org/"
)

// Column is one stretch of every request in a sequence. Request i is the concatenation of Parts[Order[i]] from each of
// the sequence's columns, so their Orders must all have the same length.
type Column struct {
	// Parts are the texts that the stretch may be.
	Parts []string
	// Order holds an index into Parts for each request.
	Order []int
}

// SingleVisitorVisits returns keep-alive visits to the links, all from one browser and one referrer. order holds the
// index of the link for each visit.
func SingleVisitorVisits(host string, links []dataset.Link, order []int) Column {
	requests := visitRequests(host, links, KeepAlive, BrowserHeaders, singleVisitorHeaders)
	return Column{Parts: requests, Order: order}
}

// Creates returns an API request that creates each of the links, in random order. A load generator starts again when
// it reaches the end, so the same URLs are shortened repeatedly.
func Creates(rng *rand.Rand, host, apiKey string, links []dataset.Link) (Column, error) {
	requests := make([]string, len(links))
	for i, link := range links {
		body, err := json.Marshal(link)
		if err != nil {
			return Column{}, err
		}
		requests[i] = rawRequest(http.MethodPost, host, "/api/links", string(body),
			"Authorization: Bearer "+apiKey,
			"Content-Type: application/json",
			fmt.Sprint("Content-Length: ", len(body)))
	}
	return Column{Parts: requests, Order: rng.Perm(len(requests))}, nil
}

// visitRequests returns a complete GET request for each link.
func visitRequests(host string, links []dataset.Link, headers ...string) []string {
	requests := make([]string, len(links))
	for i, link := range links {
		requests[i] = rawRequest(http.MethodGet, host, "/"+link.Code, "", headers...)
	}
	return requests
}

// rawRequest returns an HTTP/1.1 request as it goes over the wire. Each of headers is one or more lines.
func rawRequest(method, host, path, body string, headers ...string) string {
	head := method + " " + path + " HTTP/1.1\nHost: " + host + "\n" + strings.Join(headers, "\n") + "\n\n"
	return strings.ReplaceAll(head, "\n", "\r\n") + body
}
