package redirect

import (
	"strings"

	"atajo/internal/core/link"
)

// Code returns the code that a request asks for, with its percent escapes decoded. It is valid only during the request.
func (r *Request) Code() string {
	path, _ := r.splitURI()
	if !strings.Contains(path, "%") {
		return path
	}
	return string(link.AppendUnescaped(nil, path))
}

// IsForwarded reports whether the request has the header X-Forwarded-For, which a proxy adds.
func (r *Request) IsForwarded() bool { return len(r.forwardedFor) > 0 }

// DomainName returns the name of the domain that serves a request. It is empty for the default domain, and for a host
// that is not served.
func (h *Handler) DomainName(r *Request) string {
	domain := h.config.Resolver.Policy().DomainOf(r.Host, h.config.DefaultHost)
	if domain == nil {
		return ""
	}
	return domain.Name
}
