package redirect

import (
	"net/http"
	"strings"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func TestVisitThatWouldReachABlockedURLIsToldSoAndNotShownIt(t *testing.T) {
	db := dbtest.Open(t)
	for _, block := range []link.Block{"sites.example/evil", "sites.example/form?id=1"} {
		_, err := db.Blocks.AddURL(t.Context(), audit.Server(), string(block), block)
		must(t, err)
	}
	must(t, db.Domains.Save(t.Context(), audit.Server(), nil, func(*link.Policy) (link.Domain, bool, error) {
		return link.Domain{NotFoundURL: "https://home.example/"}, true, nil
	}))
	newLink := func(code, url string, options link.Options) *link.Link {
		l := dbtest.NewLink(link.Alias, code)
		l.URL = url
		l.SetOptions(options)
		return l
	}
	h := newTestHandler(t, db,
		newLink("plain", "https://sites.example/evil/login", link.Options{}),
		newLink("path", "https://sites.example/", link.Options{ForwardPath: true}),
		newLink("gap", "https://sites.example/ev{path}il", link.Options{ForwardPath: true}),
		newLink("query", "https://sites.example/form", link.Options{ForwardQuery: true}),
	)

	for _, path := range []string{"/plain", "/plain+", "/path/evil", "/path/%65vil/a+", "/gap", "/query?a&id=1"} {
		response := h.get(t, publicIP, path)
		isTold := response.Status == http.StatusNotFound && strings.Contains(response.Body, "stopped as unsafe")
		if !isTold || strings.Contains(response.Body+header(response, "Location"), "example") {
			t.Errorf("%s got %d, to %q: %s", path, response.Status, header(response, "Location"), response.Body)
		}
	}
	for _, path := range []string{"/path", "/path/good", "/query?id=2"} {
		if location := header(h.get(t, publicIP, path), "Location"); !strings.Contains(location, "sites.example") {
			t.Errorf("%s went to %q", path, location)
		}
	}
}
