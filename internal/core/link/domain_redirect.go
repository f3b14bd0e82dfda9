package link

import (
	"cmp"
	"net/url"
	"strings"

	"atajo/internal/core/errs"
)

// NoRedirect is the value of Domain.UnknownPathURL that gives such paths the page for a 404, whatever NotFoundURL is.
const NoRedirect = "none"

// A domain's URLs may have these placeholders in their path and query. Their names and meanings are Shlink's.
const (
	domainPlaceholder = "{DOMAIN}"
	pathPlaceholder   = "{ORIGINAL_PATH}"
)

// URLForPaths returns where an unknown path of several segments is sent, or "" for nowhere.
func (d Domain) URLForPaths() string {
	if d.UnknownPathURL == NoRedirect {
		return ""
	}
	return cmp.Or(d.UnknownPathURL, d.NotFoundURL)
}

// SetURLForPaths makes URLForPaths return target, given the domain's current NotFoundURL.
func (d *Domain) SetURLForPaths(target string) {
	if target == d.NotFoundURL {
		d.UnknownPathURL = ""
		return
	}
	d.UnknownPathURL = cmp.Or(target, NoRedirect)
}

// RedirectDomains returns the names of the domains that the domain's URLs lead to.
func (d Domain) RedirectDomains() []string {
	var names []string
	for _, url := range []string{d.RootURL, d.NotFoundURL, d.URLForPaths()} {
		if target, err := ParseTarget("", url); err == nil {
			names = append(names, target.Domain())
		}
	}
	return names
}

// RootLocation returns where a request for the root of a domain is redirected, or "" if the domain does not say.
// host is the request's Host header.
func (p *Policy) RootLocation(d *Domain, host string) string {
	return p.locationOf(d.RootURL, host, "")
}

// NotFoundLocation returns where a request that leads to no link is redirected, or "" if it gets a 404. host is its
// Host header, and path is as it was sent, without the leading slash.
func (p *Policy) NotFoundLocation(d *Domain, host, path string) string {
	if strings.Contains(strings.TrimRight(path, "/"), "/") {
		return p.locationOf(d.URLForPaths(), host, path)
	}
	return p.locationOf(d.NotFoundURL, host, path)
}

func (p *Policy) locationOf(target, host, path string) string {
	if hasPlaceholder(target) {
		target = fillPlaceholders(target, host, path)
	}
	if p.Blocks(target) {
		return ""
	}
	return target
}

// UnescapePlaceholders returns a target with the braces of its placeholders, which ParseTarget escapes in a path.
func UnescapePlaceholders(target string) string {
	target = strings.ReplaceAll(target, "%7BDOMAIN%7D", domainPlaceholder)
	return strings.ReplaceAll(target, "%7BORIGINAL_PATH%7D", pathPlaceholder)
}

// CheckPlaceholders returns an Invalid error for the field if a URL has a placeholder where none is filled.
func CheckPlaceholders(field, raw string) error {
	origin, _, _, fragment := partsOfURL(UnescapePlaceholders(raw))
	switch {
	case hasPlaceholder(origin):
		return errs.Invalid(field, "has a placeholder in its host, which visitors could then choose; "+
			"put it after a /, as in https://example.com/{ORIGINAL_PATH}")
	case hasPlaceholder(fragment):
		return errs.Invalid(field, "has a placeholder after the #, where none is filled; move it to the path or query")
	default:
		return nil
	}
}

func hasPlaceholder(s string) bool {
	return strings.Contains(s, domainPlaceholder) || strings.Contains(s, pathPlaceholder)
}

// partsOfURL cuts a URL into parts that add up to it, so each has its leading delimiter. Everything before the query of
// a URL without "://" counts as its origin.
func partsOfURL(s string) (origin, path, query, fragment string) {
	if i := strings.IndexByte(s, '#'); i >= 0 {
		s, fragment = s[:i], s[i:]
	}
	if i := strings.IndexByte(s, '?'); i >= 0 {
		s, query = s[:i], s[i:]
	}
	_, afterScheme, _ := strings.Cut(s, "://")
	if i := strings.IndexByte(afterScheme, '/'); i >= 0 {
		path = afterScheme[i:]
	}
	return s[:len(s)-len(path)], path, query, fragment
}

// fillPlaceholders follows Shlink's NotFoundRedirectResolver. In the target's path, the values go in as they are, and
// each "//" then becomes "/". In its query they are form-encoded, which escapes their own escapes again.
//
// Unlike Shlink, it resolves "." and ".." in the visitor's path first, so that this cannot climb out of the target's.
// It returns "" if the result could be longer than MaxTargetBytes, or if the target's server may find further dot
// segments in the path, as in "..%2F".
func fillPlaceholders(target, host, visitedPath string) string {
	host = authorityOf(host)
	visitedPath = removeDotSegments("/" + escapeVisitedPath(strings.TrimLeft(visitedPath, "/")))
	origin, path, query, fragment := partsOfURL(target)
	if strings.Contains(path, pathPlaceholder) {
		if decoded, ok := decodeAsServersMay(visitedPath); !ok || hasDotSegment(decoded) {
			return ""
		}
	}

	hostInPath := url.PathEscape(host)
	hostInQuery := formEncode(host)
	pathInQuery := formEncode(visitedPath)
	growth := strings.Count(target, domainPlaceholder)*len(hostInQuery) +
		strings.Count(target, pathPlaceholder)*len(pathInQuery)
	if len(target)+growth > MaxTargetBytes {
		return ""
	}

	path = replacePlaceholders(path, hostInPath, visitedPath)
	query = replacePlaceholders(query, hostInQuery, pathInQuery)
	return origin + strings.ReplaceAll(path, "//", "/") + query + fragment
}

// replacePlaceholders takes values that are escaped, so neither can hold a placeholder itself.
func replacePlaceholders(s, host, path string) string {
	s = strings.ReplaceAll(s, domainPlaceholder, host)
	return strings.ReplaceAll(s, pathPlaceholder, path)
}

// authorityOf returns a Host header in lower case and without a default port. It drops dots at either end, because a
// host of ".." would climb in a path.
func authorityOf(host string) string {
	name, port := splitPort(strings.ToLower(host))
	if port == ":80" || port == ":443" {
		port = ""
	}
	return strings.Trim(name, ".") + port
}

// escapeVisitedPath percent-encodes the bytes that Shlink's URI library does, and keeps valid escapes as they are.
func escapeVisitedPath(path string) string {
	b := make([]byte, 0, len(path))
	for i := range len(path) {
		c := path[i]
		isKept := isPathByte(c) && c != '!' && c != '\'' && c != '*'
		if c == '%' {
			_, err := url.PathUnescape(path[i:min(i+3, len(path))])
			isKept = err == nil
		}
		if isKept {
			b = append(b, c)
		} else {
			b = appendPercentEncoded(b, c)
		}
	}
	return string(b)
}

// formEncode is PHP's urlencode.
func formEncode(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "~", "%7E") }
