package server

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"atajo/internal/http/httpx"
)

// countingApp responds with the number of bytes in the request's body.
type countingApp struct {
	bodyLimit int
}

func (countingApp) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n, _ := io.Copy(io.Discard, r.Body)
	fmt.Fprint(w, n)
}

// BodyLimit takes the account's ID from the header Account.
func (a countingApp) BodyLimit(head *http.Request) (httpx.BodyLimit, error) {
	accountID, _ := strconv.ParseInt(head.Header.Get("Account"), 10, 64)
	return httpx.BodyLimit{Bytes: a.bodyLimit, AccountID: accountID}, nil
}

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
			s := newTestServer(t, countingApp{bodyLimit: test.bodyLimit})
			if test.generalFull {
				s.budgets.generalBodies = newBudget(0)
			}
			if test.largeFull {
				s.budgets.largeBodies = newBudget(0)
			}
			s.start(t)

			body := strings.Repeat("x", test.size)
			for framing, request := range map[string]string{"known length": post(body), "chunked": postChunked(body)} {
				t.Run(framing, func(t *testing.T) {
					r := s.dial(t).send(request).expect(test.want)
					if test.want == http.StatusOK && r.body != strconv.Itoa(test.size) {
						t.Errorf("the handler read %s bytes; want %d", r.body, test.size)
					}
				})
			}
		})
	}
}

func TestOneAccountHoldsOnlyItsShareOfTheLargeBodyBudget(t *testing.T) {
	s := newTestServer(t, countingApp{bodyLimit: largeBodyShareBytes}).start(t)
	announce := func(account string, size int) string {
		return requestHead("POST /api/import", "Account: "+account, "Expect: 100-continue",
			fmt.Sprint("Content-Length: ", size))
	}
	const small = maxBodyBytes + 1
	stalled := s.dial(t).send(announce("1", largeBodyShareBytes))
	stalled.expect(100)
	s.dial(t).send(announce("1", small)).expectProblem(503)
	s.dial(t).send(announce("2", small)).expect(100)

	must(t, stalled.CloseWrite())
	stalled.expectProblem(400)
	stalled.expectEOF()
	eventually(t, "the share is free again", func() bool {
		return s.budgets.largeBodyShares.tryAdd(1, largeBodyShareBytes)
	})
}

func TestBodyIsRequestedOnlyIfItIsAcceptable(t *testing.T) {
	s := newTestServer(t, countingApp{}).start(t)
	announce := func(size int) string {
		return requestHead("POST /api/links", "Expect: 100-continue", fmt.Sprint("Content-Length: ", size))
	}
	c := s.dial(t)
	c.send(announce(5)).expect(100)
	c.send("hello").expect(200)
	c.send(announce(maxBodyBytes + 1)).expectProblem(413)
	c.expectEOF()
}

func TestBrokenBodyIsRejected(t *testing.T) {
	s := newTestServer(t, countingApp{}).start(t)
	for name, request := range map[string]string{
		"cut short":       strings.TrimSuffix(post("hello"), "o"),
		"malformed chunk": requestHead("POST /api/links", "Transfer-Encoding: chunked") + "xyz\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			c := s.dial(t).send(request)
			must(t, c.CloseWrite())
			c.expectProblem(400)
			c.expectEOF()
		})
	}
}

// post returns an API call whose body has a known length.
func post(body string) string {
	return requestHead("POST /api/links", fmt.Sprint("Content-Length: ", len(body))) + body
}

// postChunked returns an API call whose body is one chunk.
func postChunked(body string) string {
	head := requestHead("POST /api/links", "Transfer-Encoding: chunked")
	return fmt.Sprintf("%s%x\r\n%s\r\n0\r\n\r\n", head, len(body), body)
}

func TestLinkThatKeepsTheMethodRedirectsABodyOfAnySize(t *testing.T) {
	s := newTestServer(t, countingApp{})
	s.budgets.generalBodies = newBudget(2 * freeBodyBytes)
	s.start(t)
	withBody := func(request string, size int) string {
		return requestHead(request, fmt.Sprint("Content-Length: ", size)) + strings.Repeat("x", size)
	}
	const large = 8 * maxBodyBytes
	for name, request := range map[string]string{
		"the fast path":   requestHead("GET /hook"),
		"small":           withBody("POST /hook", 2),
		"over the budget": withBody("PUT /hook", 4*freeBodyBytes),
		"over the limit":  withBody("POST /hook", large),
		"chunked":         strings.Replace(postChunked(strings.Repeat("x", large)), "/api/links", "/hook", 1),
		"not yet sent":    requestHead("PUT /hook", "Expect: 100-continue", "Content-Length: 9000000000"),
	} {
		c := s.dial(t).send(request)
		r := c.expect(308)
		if r.Header.Get("Location") != target || r.Header.Get("Cache-Control") != "no-store" {
			t.Errorf("%s: got the header %v", name, r.Header)
		}
		must(t, c.CloseWrite())
		c.expectEOF()
	}
	for _, request := range []string{"POST /sale", "POST /locked", "PUT /unknown", "GET /hook", "POST /"} {
		s.dial(t).send(withBody(request, maxBodyBytes+1)).expectProblem(413)
	}
}
