// Package httpx holds what the HTTP doors have in common: the deadline of a
// request, its caller, the reading of JSON, and the status for an error.
package httpx

import (
	"context"
	"net/http"
	"strings"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/visitor"
	"atajo/internal/service/accounts"
)

// RequestTimeout is the deadline of each request.
const RequestTimeout = 10 * time.Second

// Serve passes a request on to next with a deadline, which it has not had so
// far. Unless next says otherwise, the answer is neither cached nor sniffed.
func Serve(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
	ctx, cancel := context.WithTimeout(r.Context(), RequestTimeout)
	defer cancel()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	next(w, r.WithContext(ctx))
}

// APIKey returns the API key in a request's headers, or "".
func APIKey(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return r.Header.Get("X-Api-Key")
}

type originKey struct{}

// WithOrigin returns a context from which Origin can read where its request comes from.
func WithOrigin(ctx context.Context, origin visitor.Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// Origin returns where a request comes from, as found through the proxies.
func Origin(r *http.Request) visitor.Origin {
	origin, _ := r.Context().Value(originKey{}).(visitor.Origin)
	return origin
}

// Authenticate returns the holder of a secret that came with a request, or the
// anonymous caller if it is empty.
func Authenticate(ctx context.Context, keys *accounts.Keys, r *http.Request, secret string) (auth.Principal, error) {
	c, err := keys.Authenticate(ctx, strings.TrimSpace(secret))
	c.Origin = Origin(r)
	return c, err
}
