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

func TestOnlyRedirectsAndPreflightsAllowOtherOrigins(t *testing.T) {
	var links []*link.Link
	for code, options := range map[string]link.Options{
		"plain":    {},
		"confirm":  {Confirm: true},
		"password": {PasswordHash: "hash"},
	} {
		l := dbtest.NewLink(link.Alias, code)
		l.SetOptions(options)
		links = append(links, l)
	}
	h := newTestHandler(t, dbtest.Open(t), links...)

	const preflight = "origin access-control-request-method"
	for _, c := range []struct {
		method, path, headers string
		wantStatus            int
		wantOrigin            string
	}{
		{http.MethodGet, "/plain", "", 302, ""},
		{http.MethodGet, "/plain", "Origin", 302, "*"},
		{http.MethodHead, "/plain", "Origin", 302, "*"},
		{http.MethodGet, "/plain", preflight, 302, "*"},
		{http.MethodPost, "/confirm", "Origin", 303, "*"},
		{http.MethodGet, "/confirm", "Origin", 200, ""},
		{http.MethodGet, "/password", "Origin", 200, ""},
		{http.MethodGet, "/plain+", "Origin", 200, ""},
		{http.MethodGet, "/unknown", "Origin", 404, ""},
		{http.MethodOptions, "/plain", preflight, 204, "*"},
		{http.MethodOptions, "/unknown", preflight, 204, "*"},
		{http.MethodOptions, "/plain", "Origin", 405, ""},
		{http.MethodPut, "/plain", preflight, 405, ""},
	} {
		request := Request{
			Method: c.method,
			URI:    c.path,
			Host:   testHost,
			Peer:   netip.MustParseAddr("127.0.0.1"),
			Time:   time.Now(),
		}
		for name := range strings.FieldsSeq(c.headers) {
			h.ReadHeader(&request, name, "value")
		}
		var response Response
		h.Serve(&request, &response)
		origin := header(&response, "Access-Control-Allow-Origin")
		if response.Status != c.wantStatus || origin != c.wantOrigin {
			t.Errorf("%+v: got %d, which allows the origin %q", c, response.Status, origin)
		}
		allowsHeaders := header(&response, "Access-Control-Allow-Headers") != ""
		if allowsHeaders != (c.wantStatus == http.StatusNoContent) {
			t.Errorf("%+v: allows headers: %t", c, allowsHeaders)
		}
		if header(&response, "Access-Control-Allow-Credentials") != "" {
			t.Errorf("%+v: allows credentials", c)
		}
	}
}
