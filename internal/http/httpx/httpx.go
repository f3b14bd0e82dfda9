// Package httpx holds what the JSON API, the compatibility APIs and the dashboard have in common.
//
// A handler wraps each request in [Serve], finds its principal with [Authenticate], reads its input with [ReadJSON] or
// [ParseQuery], and calls a service. If that fails, [HandleError] gives the status and a message that is safe to show,
// which the handler writes in its own format. It also names the route and the link in the request's reqlog.Entry.
package httpx

import (
	"context"
	"net/http"
	"time"
)

// RequestTimeout is how long the work for one request may take.
const RequestTimeout = 10 * time.Second

// Serve calls next with a request whose context ends after RequestTimeout. The server sets no such deadline itself.
// Serve also sets headers that forbid caching and content sniffing, which next may override.
func Serve(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
	ctx, cancel := context.WithTimeout(r.Context(), RequestTimeout)
	defer cancel()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	next(w, r.WithContext(ctx))
}
