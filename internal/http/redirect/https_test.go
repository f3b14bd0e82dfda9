package redirect

import (
	"cmp"
	"net/netip"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func TestPageIsSentToTheHTTPSPortOfItsDomain(t *testing.T) {
	db := dbtest.Open(t)
	for _, name := range []string{"brand.example", "port.example:9443", "go"} {
		must(t, db.Domains.Save(t.Context(), audit.Server(), nil, func(*link.Policy) (link.Domain, bool, error) {
			return link.Domain{Name: name}, false, nil
		}))
	}
	h := newTestHandler(t, db)
	h.config.HasCertificate = func(host string) bool { return host != "go" }
	h.config.BaseURL = link.BaseURL{Scheme: "https", Domain: "base.example:8443"}
	h.config.DefaultHost = "base.example"

	for _, c := range []struct {
		request Request
		want    string
	}{
		{Request{Host: "base.example:8080"}, "https://base.example:8443/-/?a"},
		{Request{Host: "192.0.2.1"}, "https://base.example:8443/-/?a"},
		{Request{Host: "WWW.brand.example:8080"}, "https://brand.example:8443/-/?a"},
		{Request{Host: "port.example:9443"}, "https://port.example:9443/-/?a"},
		{Request{Host: "go"}, "https://base.example:8443/-/?a"},
		{Request{Host: "go", URI: "/secret"}, ""},
		{Request{Host: "brand.example", URI: "/secret"}, "https://brand.example:8443/secret"},
		{Request{Host: "wiki"}, "https://base.example:8443/-/?a"},
		{Request{Host: "wiki", URI: "/-/suggest"}, ""},
		{Request{Host: "base.example", IsTLS: true}, ""},
		{Request{Host: "base.example", forwardedProto: "https"}, ""},
	} {
		c.request.URI = cmp.Or(c.request.URI, "/-/?a")
		var response Response
		if h.UpgradeToHTTPS(&c.request, &response) != (c.want != "") || response.location != c.want {
			t.Errorf("%+v is sent to %q; want %q", c.request, response.location, c.want)
		}
	}
}

func TestOnlyAPlainRequestFromTheInternetIsNeedlesslyUnencrypted(t *testing.T) {
	h := newTestHandler(t, dbtest.Open(t))
	public := netip.MustParseAddr(publicIP)
	if h.IsNeedlesslyUnencrypted(&Request{Peer: public}) {
		t.Error("HTTPS is demanded of a server that has none")
	}
	h.config.HasCertificate = func(string) bool { return true }
	if !h.IsNeedlesslyUnencrypted(&Request{Peer: public}) {
		t.Error("a plain request from the internet passes")
	}
	for _, request := range []Request{
		{Peer: public, IsTLS: true},
		{Peer: public, forwardedProto: "https"},
		{Peer: netip.MustParseAddr("127.0.0.1")},
		{Peer: netip.MustParseAddr("10.0.0.1")},
	} {
		if h.IsNeedlesslyUnencrypted(&request) {
			t.Errorf("%+v is refused", request)
		}
	}
}
