package redirect

import (
	"context"
	"net/http"
	"strings"

	"atajo/internal/core/auth"
	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
)

// maxSuggestedPathBytes is the longest path, as it was sent, for which there are suggestions.
const maxSuggestedPathBytes = 2048

// notFound answers a visit that leads to no target. Unless the visitor gets suggestions, it redirects to the domain's
// URL for such visits if there is one, and otherwise shows the page for a 404.
func (h *Handler) notFound(r *exchange) {
	path, _ := r.splitURI()
	if r.domain.Suggest && h.suggest(r, path) {
		return
	}
	if location := r.policy.NotFoundLocation(r.domain, r.Host, path); location != "" {
		redirectTo(r, location)
		return
	}
	h.showPage(r.response, http.StatusNotFound, h.pages.notFound)
}

// suggest answers a signed-in person with links like the path, or sends their browser to where its session is known.
// It reports whether it has answered. For anybody else it makes no query.
func (h *Handler) suggest(r *exchange, path string) (answered bool) {
	if !r.isRead() || len(r.cookies)+len(r.proxyUsers) == 0 || len(path) > maxSuggestedPathBytes {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), httpx.RequestTimeout)
	defer cancel()

	principal, err := h.authenticate(ctx, r)
	switch {
	case err != nil:
		h.unavailable(r.response, err)
	case !principal.Anonymous():
		h.showSuggestions(ctx, r, principal)
	case r.cookie(page.TicketCookie) == page.ProxyTicket && h.config.AuthHeader != "":
		redirectTo(r, page.MissingURL(r.Host, path))
	case r.cookie(page.OptInCookie) != "":
		redirectTo(r, h.config.BaseURL.String()+page.MissingURL(r.Host, path))
	default:
		return false
	}
	return true
}

// authenticate returns the person whom a trusted proxy names, or else the one whose ticket the browser has sent.
func (h *Handler) authenticate(ctx context.Context, r *exchange) (auth.Principal, error) {
	if len(r.proxyUsers) == 0 || !h.config.Proxies.Trusts(r.Peer) {
		return h.config.Sessions.AuthenticateTicket(ctx, r.cookie(page.TicketCookie))
	}
	// A proxy that appends has passed on what the client wrote. Some join the values of a header with commas.
	if len(r.proxyUsers) > 1 || strings.Contains(r.proxyUsers[0], ",") {
		return auth.Principal{}, nil
	}
	return h.config.SignOn.AuthenticateByProxy(ctx, strings.Clone(r.proxyUsers[0]))
}

func (h *Handler) showSuggestions(ctx context.Context, r *exchange, principal auth.Principal) {
	result, err := h.config.Suggestions.Find(ctx, principal, *r.domain, strings.Clone(r.Code()))
	if err != nil {
		h.unavailable(r.response, err)
		return
	}
	h.showPage(r.response, http.StatusNotFound, h.pages.Suggestions(result, ""))
}

// cookie returns the value of the first cookie with a name, or "".
func (r *Request) cookie(name string) string {
	request := http.Request{Header: http.Header{"Cookie": r.cookies}}
	cookie, err := request.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}
