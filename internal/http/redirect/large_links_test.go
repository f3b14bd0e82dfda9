package redirect

import (
	"runtime"
	"strings"
	"testing"
	"weak"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func TestClickDoesNotKeepALargeLinkInMemory(t *testing.T) {
	h := newTestHandler(t, dbtest.Open(t))
	route := &link.Route{ID: 1, Code: "large", URL: "https://shop.example/"}
	route.SetOptions(link.Options{Rules: []link.Rule{{URL: strings.Repeat("a", link.LargeBytes)}}})
	route = route.Compact()
	options := weak.Make(route.Options)

	h.track(&ingest.Visit{Route: route, Target: route.URL})
	runtime.GC()
	if options.Value() != nil {
		t.Error("the click that waits to be counted refers to the link's options")
	}
	runtime.KeepAlive(h)
}
