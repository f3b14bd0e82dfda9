package shlink

import (
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/http/reqlog"
)

// The endings of the paths below a short URL.
const (
	visitsSuffix = "/visits"
	rulesSuffix  = "/redirect-rules"
)

// linkHandler serves a route that is about one link.
type linkHandler func(*request, link.Ref) (any, error)

// linkRoutes holds one method's handlers for the paths below /short-urls/. Nil stands for a route that does not exist.
//
// Clients do not escape the slashes in a code, so only the end of a path distinguishes a link from its visits or its
// redirect rules. Such an ending always takes precedence, so that a request to delete the visits of "docs" never
// deletes the link "docs/visits". That link is reached as "docs%2Fvisits".
type linkRoutes struct {
	link, visits, rules linkHandler
}

func (routes linkRoutes) serve(r *request) (any, error) {
	handle := routes.link
	code := r.PathValue("code")
	_, escapedPath, _ := strings.Cut(r.URL.EscapedPath(), "/short-urls/")
	switch {
	case strings.HasSuffix(escapedPath, visitsSuffix):
		handle = routes.visits
		code = strings.TrimSuffix(code, visitsSuffix)
	case strings.HasSuffix(escapedPath, rulesSuffix):
		handle = routes.rules
		code = strings.TrimSuffix(code, rulesSuffix)
	}
	if handle == nil {
		return unknownRoute(r)
	}

	ref := link.Ref{Domain: domainName(r.query.Get("domain")), Code: code}
	reqlog.FromContext(r.Context()).Link = ref
	body, err := handle(r, ref)
	if errs.KindOf(err) == errs.KindNotFound {
		subject := errorSubject{ShortCode: ref.Code, Domain: ref.Domain}
		return nil, &typedError{name: "short-url-not-found", subject: subject, err: err}
	}
	return body, err
}
