package redirect

import (
	"cmp"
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
	h.config.ServesHTTPS = true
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
		{Request{Host: "go"}, ""},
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
