package redirect

import (
	"strings"

	"github.com/valyala/fasthttp"
)

// isPrefetch reports whether a browser asks for a link that nobody has clicked
// yet. Such a request is declined: a browser that got the redirect would not ask
// again on the click, so it could be neither counted nor left out rightly.
func isPrefetch(header *fasthttp.RequestHeader) bool {
	for _, name := range [...]string{"Sec-Purpose", "Purpose", "X-Moz", "X-Purpose"} {
		purpose := view(header.PeekCanonical(bytesOf(name)))
		if strings.HasPrefix(purpose, "prefetch") || purpose == "preview" {
			return true
		}
	}
	return false
}
