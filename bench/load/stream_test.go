package load

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"atajo/bench/dataset"
)

func TestStallCountsForEveryRequestThatItHeldBack(t *testing.T) {
	const stall = 200 * time.Millisecond
	var received atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if received.Add(1) == 1 {
			time.Sleep(stall)
		}
		if r.URL.Path == "/good" {
			w.WriteHeader(http.StatusFound)
		}
	}))
	defer server.Close()

	requests := visitRequests("localhost", []dataset.Link{{Code: "good"}, {Code: "bad"}}, KeepAlive)
	stream := Stream{
		Requests:    []Column{{Parts: requests, Order: []int{0, 0, 0, 1}}},
		Rate:        1000,
		Connections: 1,
		WantStatus:  http.StatusFound,
		LateAfter:   20 * time.Millisecond,
	}
	got, err := stream.Send(t.Context(), server.Listener.Addr().String(), stall/2, 0)
	if err != nil {
		t.Fatal(err)
	}

	if received.Load() != 100 || got.Responses != 100 || got.BadStatuses != 25 || got.SocketErrors != 0 {
		t.Fatalf("the server saw %d requests, and the result is %#v", received.Load(), got)
	}
	// The server was slow for only one request, but all of them were due in the first half of the stall.
	if got.Late != 100 || got.P50 < stall/2 {
		t.Errorf("%d responses were late, and the median is %v", got.Late, got.P50)
	}
}
