package redirect

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

// send sends a request with a body, which is a form unless it is JSON.
func (h *testHandler) send(peer, method, path, body string) *Response {
	request := Request{
		Method: method,
		URI:    path,
		Host:   testHost,
		Peer:   netip.MustParseAddr(peer),
		Time:   time.Now(),
		Body:   []byte(body),
	}
	contentType := "application/x-www-form-urlencoded"
	switch {
	case strings.HasPrefix(body, "{"):
		contentType = "application/json"
	case strings.HasPrefix(body, "--"):
		contentType = "multipart/form-data; boundary=b"
	}
	h.ReadHeader(&request, "Content-Type", contentType)
	var response Response
	h.Serve(&request, &response)
	return &response
}

func TestStatusOfARedirectFollowsTheLinkAndTheMethod(t *testing.T) {
	const over = "https://example.com/over"
	var links []*link.Link
	for code, options := range map[string]link.Options{
		"moved":    {RedirectStatus: 301},
		"hook":     {RedirectStatus: 307},
		"confirm":  {RedirectStatus: 307, Confirm: true},
		"password": {RedirectStatus: 308, PasswordHash: "hash"},
		"once":     {RedirectStatus: 308, MaxClicks: 1, ExpiredURL: over},
		"ended":    {RedirectStatus: 308, ExpiredURL: over},
		"disabled": {RedirectStatus: 308},
	} {
		l := dbtest.NewLink(link.Alias, code)
		l.SetOptions(options)
		l.Disabled = code == "disabled"
		if code == "ended" {
			l.ExpiresAt = time.Now().Add(-time.Hour)
		}
		links = append(links, l)
	}
	h := newTestHandler(t, dbtest.Open(t), links...)
	part := func(name string) string {
		return "--b\r\nContent-Disposition: form-data; name=" + name + "\r\n\r\nvalue\r\n"
	}
	ownForm := "form=" + strings.Repeat("A", formIDLength) + "&referrer=&password=secret"

	for _, c := range []struct {
		method, path, body string
		want               int
	}{
		{"GET", "/moved", "", 301},
		{"HEAD", "/moved", "", 301},
		{"POST", "/moved", "", 405},
		{"PUT", "/moved", "", 405},
		{"GET", "/hook", "", 307},
		{"POST", "/hook", "", 307},
		{"POST", "/hook", `{"password": "theirs"}`, 307},
		{"POST", "/hook", "user=ana&password=theirs", 307},
		{"POST", "/hook", part("user") + part("password") + "--b--", 307},
		{"PATCH", "/hook", "", 307},
		{"DELETE", "/hook", "", 307},
		{"PROPFIND", "/hook", "", 307},
		{"OPTIONS", "/hook", "", 307},
		{"TRACE", "/hook", "", 405},
		{"PUT", "/hook+", "", 405},

		// These come from a form that the link has, or had a moment ago.
		{"POST", "/hook", ownForm, 303},
		{"POST", "/hook", "password=secret", 303},
		{"POST", "/hook", part("password") + "--b--", 303},
		{"POST", "/confirm", "", 303},
		{"PUT", "/confirm", "", 405},
		{"PUT", "/password", "", 405},

		{"OPTIONS", "/once", "", 200},
		{"PUT", "/once", "", 308},
		{"PUT", "/once", "", 303},
		{"GET", "/ended", "", 302},
		{"POST", "/ended", "", 303},
		{"DELETE", "/ended", "", 303},
		{"GET", "/disabled", "", 404},
		{"PUT", "/disabled", "", 405},
	} {
		response := h.send("127.0.0.1", c.method, c.path, c.body)
		if response.Status != c.want || header(response, "Cache-Control") != "no-store" {
			t.Errorf("%+v: got %d", c, response.Status)
		}
	}
}

// A client that got 405 for a link that could not be looked up would not try again.
func TestOtherMethodIsToldWhenItsLinkCannotBeLookedUp(t *testing.T) {
	h := newTestHandler(t, dbtest.Open(t))
	for i, want := range []int{http.StatusMethodNotAllowed, http.StatusMethodNotAllowed, http.StatusTooManyRequests} {
		if got := h.send(publicIP, "PUT", "/unknown"+strings.Repeat("x", i), "").Status; got != want {
			t.Errorf("request %d: got %d; want %d", i, got, want)
		}
	}
}
