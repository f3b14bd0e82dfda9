package load

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

// replayColumns returns the bytes that replay.lua would send for the columns.
func replayColumns(columns ...Column) *bufio.Reader {
	const spanSize = 8
	text, spans := encodeColumns(columns)
	var sent bytes.Buffer
	for span := range slices.Chunk(spans, spanSize) {
		start := binary.NativeEndian.Uint32(span)
		length := binary.NativeEndian.Uint32(span[4:])
		sent.Write(text[start : start+length])
	}
	return bufio.NewReader(&sent)
}

func TestVariedVisitsAreValidRequestsInTheIntendedMix(t *testing.T) {
	const draws = 50_000
	rng := seededRand()
	head := Column{Parts: []string{"GET /a HTTP/1.1\r\nHost: localhost\r\n"}, Order: make([]int, draws)}
	requests := replayColumns(head, referrerColumn(rng, draws), visitorColumn(rng, draws))

	var (
		directVisits  float64
		botVisits     float64
		userAgents    = map[string]bool{}
		referrerHosts = map[string]bool{}
		addresses     = map[netip.Addr]bool{}
		knownBots     = botUserAgents()
	)
	for range draws {
		req, err := http.ReadRequest(requests)
		if err != nil {
			t.Fatal(err)
		}
		address, err := netip.ParseAddr(req.Header.Get("X-Forwarded-For"))
		if err != nil || !address.IsGlobalUnicast() || address.IsPrivate() {
			t.Fatalf("%v is not a public address: %v", address, err)
		}
		addresses[address] = true
		userAgents[req.UserAgent()] = true
		if slices.Contains(knownBots, req.UserAgent()) {
			botVisits++
		}
		if req.Referer() == "" {
			directVisits++
		} else {
			referrerHosts[strings.Split(req.Referer(), "/")[2]] = true
		}
	}

	if math.Abs(directVisits/draws-0.4) > 0.01 || math.Abs(botVisits/draws-0.1) > 0.01 {
		t.Errorf("of %d visits %v are direct and %v by bots, want 40%% and 10%%", draws, directVisits, botVisits)
	}
	if len(userAgents) < 300 || len(referrerHosts) < 290 || len(addresses) < 38_000 {
		t.Errorf("only %d agents, %d hosts and %d addresses", len(userAgents), len(referrerHosts), len(addresses))
	}
}
