package server

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// countingApp responds with the number of bytes in the request's body.
type countingApp struct {
	bodyLimit int
}

func (countingApp) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n, _ := io.Copy(io.Discard, r.Body)
	fmt.Fprint(w, n)
}

func (a countingApp) BodyLimit(*http.Request) int { return a.bodyLimit }

func TestBodyIsAcceptedOnlyWithinItsLimitAndBudget(t *testing.T) {
	const (
		appLimit = 3 * maxBodyBytes
		medium   = 4 * freeBodyBytes
	)
	tests := []struct {
		name        string
		size        int
		bodyLimit   int
		generalFull bool
		largeFull   bool
		want        int
	}{
		{name: "free size, both budgets full", size: freeBodyBytes - 1, generalFull: true, largeFull: true, want: 200},
		{name: "usual limit", size: maxBodyBytes, largeFull: true, want: 200},
		{name: "over the usual limit", size: maxBodyBytes + 1, want: 413},
		{name: "general budget full", size: medium, generalFull: true, want: 503},
		{name: "general budget full, allowed", size: medium, bodyLimit: appLimit, generalFull: true, want: 200},
		{name: "app's limit", size: appLimit, bodyLimit: appLimit, want: 200},
		{name: "over the app's limit", size: appLimit + 1, bodyLimit: appLimit, want: 413},
		{name: "large budget full", size: appLimit, bodyLimit: appLimit, largeFull: true, want: 503},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s, _ := newTestServer(t, countingApp{bodyLimit: test.bodyLimit})
			if test.generalFull {
				s.budgets.generalBodies = newBudget(0)
			}
			if test.largeFull {
				s.budgets.largeBodies = newBudget(0)
			}

			body := strings.Repeat("x", test.size)
			for framing, rest := range map[string]string{
				"known length": fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body),
				"chunked":      fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", len(body), body),
			} {
				response := roundTrip(t, s, postHead+rest)
				if response.StatusCode() != test.want {
					t.Errorf("%s: status %d; want %d", framing, response.StatusCode(), test.want)
				}
				if test.want == http.StatusOK && string(response.Body()) != strconv.Itoa(test.size) {
					t.Errorf("%s: the handler read %s bytes; want %d", framing, response.Body(), test.size)
				}
			}
		})
	}
}
