package load

import (
	"strings"
	"testing"
)

func TestOnlyRedirectsOverHTTP2CountAsH2LoadsSuccesses(t *testing.T) {
	const output = `Application protocol: h2

finished in 1.00s, 103.00 req/s, 1.10MB/s
requests: 117 total, 120 started, 117 done, 103 succeeded, 14 failed, 2 errored, 1 timeout
status codes: 3 2xx, 100 3xx, 5 4xx, 7 5xx
`
	got, err := ParseH2LoadOutput(output)
	if want := (Result{Responses: 115, BadStatuses: 15, SocketErrors: 2}); err != nil || got != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
	if _, err := ParseH2LoadOutput(strings.Replace(output, "h2", "http/1.1", 1)); err == nil {
		t.Error("a run over HTTP/1.1 was accepted")
	}
}
