package redirect

import (
	"strings"

	"github.com/valyala/fasthttp"
)

// isPrefetch reports whether a browser is loading a link that nobody has clicked
// yet. Such a request is declined, because a browser that has the redirect does
// not ask again on the click. Counting the prefetch would then count clicks that
// never happen, and ignoring it would miss those that do.
func isPrefetch(header *fasthttp.RequestHeader) bool {
	for _, name := range [...]string{"Sec-Purpose", "Purpose", "X-Moz", "X-Purpose"} {
		purpose := unsafeString(header.PeekCanonical(unsafeBytes(name)))
		if strings.HasPrefix(purpose, "prefetch") || purpose == "preview" {
			return true
		}
	}
	return false
}
