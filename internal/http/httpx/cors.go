package httpx

import "net/http"

// exposedHeaders are the headers of a response that a page on another origin may read, besides the usual ones.
const exposedHeaders = "Allow, Content-Disposition, ETag, Idempotent-Replayed, Retry-After, WWW-Authenticate, " +
	"X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, X-Request-Id"

// AllowAnyOrigin lets pages on any origin read a response. Browsers refuse the wildcard for a request that they have
// sent with cookies, so a page can use only a key that it holds itself.
func AllowAnyOrigin(header http.Header) {
	header.Set("Access-Control-Allow-Origin", "*")
	header.Set("Access-Control-Expose-Headers", exposedHeaders)
}
