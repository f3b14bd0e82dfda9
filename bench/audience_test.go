//go:build linux

package main

import (
	"bufio"
	"encoding/binary"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestVariedLoadIsWellFormedAndHasItsShares(t *testing.T) {
	const draws = 50_000
	rng := seeded()
	head := column{[]string{"GET /a HTTP/1.1\r\nHost: localhost\r\n"}, make([]int, draws)}
	text, spans := encodeLoad([]column{head, referrers(rng, draws), visitors(rng, draws)})
	var stream strings.Builder
	for span := range slices.Chunk(spans, 8) {
		stream.Write(text[binary.NativeEndian.Uint32(span):][:binary.NativeEndian.Uint32(span[4:])])
	}

	var direct, bots float64
	agents, hosts, addresses := map[string]bool{}, map[string]bool{}, map[netip.Addr]bool{}
	requests, knownBots := bufio.NewReader(strings.NewReader(stream.String())), botAgents()
	for range draws {
		req, err := http.ReadRequest(requests)
		if err != nil {
			t.Fatal(err)
		}
		address, err := netip.ParseAddr(req.Header.Get("X-Forwarded-For"))
		if err != nil || !address.IsGlobalUnicast() || address.IsPrivate() {
			t.Fatalf("%v is not a public address: %v", address, err)
		}
		addresses[address], agents[req.UserAgent()] = true, true
		if slices.Contains(knownBots, req.UserAgent()) {
			bots++
		}
		if req.Referer() == "" {
			direct++
		} else {
			hosts[strings.Split(req.Referer(), "/")[2]] = true
		}
	}
	if math.Abs(direct/draws-0.4) > 0.01 || math.Abs(bots/draws-0.1) > 0.01 {
		t.Errorf("of %d visits %v are direct and %v by bots, want 40%% and 10%%", draws, direct, bots)
	}
	if len(agents) < 300 || len(hosts) < 290 || len(addresses) < 38_000 {
		t.Errorf("only %d agents, %d hosts and %d addresses", len(agents), len(hosts), len(addresses))
	}
}
