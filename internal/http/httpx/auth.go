package httpx

import (
	"context"
	"net/http"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/core/visitor"
	"atajo/internal/http/reqlog"
	"atajo/internal/service/accounts"
)

// APIKey returns the bearer token of a request, or else its X-Api-Key header. It returns "" if there is neither.
func APIKey(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return r.Header.Get("X-Api-Key")
}

// Authenticate returns the principal whose API key has the given secret, or the anonymous principal if the secret is
// empty. The principal's ClientAddress, by which anonymous requests are rate-limited, is that of r.
func Authenticate(
	ctx context.Context, keys *accounts.Keys, r *http.Request, frontEnd auth.FrontEnd, secret string,
) (auth.Principal, error) {
	p, err := keys.Authenticate(ctx, strings.TrimSpace(secret))
	p.FrontEnd = frontEnd
	p.ClientAddress = ClientAddress(r)
	reqlog.FromContext(ctx).User = p.Account.Name
	return p, err
}

type clientAddressKey struct{}

// WithClientAddress returns a request context that carries the client's address, for ClientAddress to return.
func WithClientAddress(ctx context.Context, origin visitor.ClientAddress) context.Context {
	return context.WithValue(ctx, clientAddressKey{}, origin)
}

// ClientAddress returns the client's address, as the server determined it from the connection and the headers of
// proxies. It is zero for a request whose context does not come from WithClientAddress.
func ClientAddress(r *http.Request) visitor.ClientAddress {
	origin, _ := r.Context().Value(clientAddressKey{}).(visitor.ClientAddress)
	return origin
}
