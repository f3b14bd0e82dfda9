package httpx_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/visitor"
	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestServeSetsADeadlineAndForbidsCaching(t *testing.T) {
	w := httptest.NewRecorder()
	var deadline time.Time
	start := time.Now()
	httpx.Serve(w, httptest.NewRequest("GET", "/", nil), func(_ http.ResponseWriter, r *http.Request) {
		deadline, _ = r.Context().Deadline()
	})
	if deadline.Before(start.Add(httpx.RequestTimeout)) || time.Until(deadline) > httpx.RequestTimeout {
		t.Errorf("the deadline is %v, for a request that began at %v", deadline, start)
	}
	apitest.Equal(t, "the header", w.Header(),
		http.Header{"Cache-Control": {"no-store"}, "X-Content-Type-Options": {"nosniff"}})
}

func TestAPIKeyPrefersABearerToken(t *testing.T) {
	for authorization, want := range map[string]string{
		"":             "from-header",
		"Bearer token": "token",
		"bearer token": "token",
		"Basic dXNlcg": "from-header",
	} {
		r := httptest.NewRequest("GET", "/", nil)
		r.Header.Set("Authorization", authorization)
		r.Header.Set("X-Api-Key", "from-header")
		apitest.Equal(t, "the key with "+authorization, httpx.APIKey(r), want)
	}
}

func TestAuthenticateGivesThePrincipalTheRequestsOrigin(t *testing.T) {
	site := servicetest.New(t)
	origin := visitor.ClientAddress{Client: netip.MustParseAddr("192.0.2.7")}
	r := httptest.NewRequestWithContext(httpx.WithClientAddress(t.Context(), origin), "GET", "/", nil)
	paddedKey := " " + site.AddKey(site.Admin, auth.ScopeRead) + "\n"
	for secret, user := range map[string]string{paddedKey: auth.AdminName, "": ""} {
		p, err := httpx.Authenticate(t.Context(), site.Keys, r, auth.FrontEndAPI, secret)
		servicetest.Check(t, err)
		apitest.Equal(t, "the user", p.Account.Name, user)
		apitest.Equal(t, "the origin", p.ClientAddress, origin)
	}
	_, err := httpx.Authenticate(t.Context(), site.Keys, r, auth.FrontEndAPI, "wrong")
	servicetest.WantError(t, err, errs.KindUnauthenticated, "key")
}

func TestHandleErrorChoosesTheStatusAndLogsOnlyServerFaults(t *testing.T) {
	ofKind := func(kind errs.Kind) error { return &errs.Error{Kind: kind, Message: "safe"} }
	limited := &errs.Error{Kind: errs.KindRateLimited, Message: "safe", RetryAfter: 1100 * time.Millisecond}
	for _, c := range []struct {
		err                 error
		status              int
		message, retryAfter string
	}{
		{httpx.NewError(400, "bad %s", "body"), 400, "bad body", ""},
		{fmt.Errorf("a step: %w", errs.Invalid("url", "is required")), 422, "url: is required", ""},
		{ofKind(errs.KindUnauthenticated), 401, "safe", ""},
		{ofKind(errs.KindForbidden), 403, "safe", ""},
		{ofKind(errs.KindNotFound), 404, "safe", ""},
		{ofKind(errs.KindConflict), 409, "safe", ""},
		{limited, 429, "safe", "2"},
		{ofKind(errs.KindUnavailable), 503, "safe (request ID abc)", "5"},
		{errors.New("secret cause"), 500, "something went wrong; the server's log has the cause (request ID abc)", ""},
	} {
		entry := reqlog.NewEntry("abc", "GET")
		header := http.Header{}
		got := httpx.HandleError(reqlog.NewContext(t.Context(), entry), header, c.err)

		what := fmt.Sprint(c.status, ": ")
		apitest.Equal(t, what+"the status", got.Status, c.status)
		apitest.Equal(t, what+"the message", got.Error(), c.message)
		apitest.Equal(t, what+"Retry-After", header.Get("Retry-After"), c.retryAfter)
		apitest.Equal(t, what+"the error is for the log", errors.Is(entry.Err, c.err), c.status >= 500)
	}
}

func TestParseQueryKeepsSemicolonsAndReportsMalformedPairs(t *testing.T) {
	values, err := httpx.ParseQuery("url=a;b&x=%20")
	servicetest.Check(t, err)
	apitest.Equal(t, "the values", values, url.Values{"url": {"a;b"}, "x": {" "}})

	values, err = httpx.ParseQuery("url=100%&format=json")
	apitest.Equal(t, "the status", httpx.ToHTTPError(err).Status, 400)
	apitest.Equal(t, "the values that could be read", values, url.Values{"format": {"json"}})
}

func TestStreamAbortsTheResponseOnlyIfWritingFails(t *testing.T) {
	stream := func(w http.ResponseWriter, writeErr error) (panicValue any) {
		defer func() { panicValue = recover() }()
		httpx.Stream(t.Context(), w, "text/csv", "attachment", func() error {
			_, _ = io.WriteString(w, "a,b")
			return writeErr
		})
		return nil
	}
	w := httptest.NewRecorder()
	apitest.Equal(t, "the panic after a success", stream(w, nil), nil)
	apitest.Equal(t, "the header", w.Header(),
		http.Header{"Content-Type": {"text/csv"}, "Content-Disposition": {"attachment"}})
	apitest.Equal(t, "the body", w.Body.String(), "a,b")
	apitest.Equal(t, "flushed", w.Flushed, true)

	apitest.Equal[any](t, "the panic after a failure", stream(w, io.ErrUnexpectedEOF), http.ErrAbortHandler)
}
