//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

func TestStallCountsForEveryRequestThatItHeldBack(t *testing.T) {
	const stall = 200 * time.Millisecond
	var seen atomic.Int64
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if seen.Add(1) == 1 {
			time.Sleep(stall)
		}
		if r.URL.Path == "/good" {
			w.WriteHeader(http.StatusFound)
		}
	}))
	defer s.Close()

	requests := visitRequests("localhost", []link{{Code: "good"}, {Code: "bad"}}, "Connection: keep-alive")
	st := stream{requests: []column{{requests, []int{0, 0, 0, 1}}}, rate: 1000, connections: 1, status: http.StatusFound}
	got, err := st.play(t.Context(), s.Listener.Addr().String(), turn{length: stall / 2})
	if err != nil || got.answers != 100 || seen.Load() != 100 || got.refused != 25 || got.socketErrors != 0 {
		t.Fatalf("the server saw %d requests, and the sample is %#v, %v", seen.Load(), got, err)
	}
	// Only one answer was slow, but all were due in the first half of the stall.
	if got.late != 100 || got.p50 < stall/2 {
		t.Errorf("%d answers were late, and the median is %v", got.late, got.p50)
	}
}
