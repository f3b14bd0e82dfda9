package link

import (
	"strings"

	"atajo/internal/core/errs"
)

// PathPlaceholder marks the place in a target for the path that a visitor adds to a link with ForwardPath.
// ParseTarget leaves it as it is. Written as "%7Bpath%7D", it is ordinary text.
const PathPlaceholder = "{path}"

// maxPathPlaceholders is how often a target may have PathPlaceholder. A visit checks the added path at each of them.
const maxPathPlaceholders = 8

// HasPathPlaceholder reports whether a target in its stored form has PathPlaceholder.
func HasPathPlaceholder(target string) bool { return strings.Contains(target, PathPlaceholder) }

// HasPathPlaceholder reports whether one of the link's Targets has PathPlaceholder.
func (r *Route) HasPathPlaceholder() bool {
	for target := range r.Targets() {
		if HasPathPlaceholder(target) {
			return true
		}
	}
	return false
}

// WithoutPathPlaceholder returns what a target of a link with ForwardPath comes to for a visit that adds no path.
func WithoutPathPlaceholder(target string) string {
	return strings.ReplaceAll(target, PathPlaceholder, "")
}

// EscapePathPlaceholder returns a target as a browser requests it, with the braces in its path percent-encoded.
func EscapePathPlaceholder(target string) string {
	if !HasPathPlaceholder(target) {
		return target
	}
	parts := splitTarget(target)
	return parts.origin + strings.ReplaceAll(parts.path, PathPlaceholder, "%7Bpath%7D") + parts.query + parts.fragment
}

// CheckPathPlaceholder returns an Invalid error for the given field if a target, of any scheme, has PathPlaceholder
// where a visitor could choose the host with it. It takes the target as typed or in its stored form.
func CheckPathPlaceholder(field, target string) error {
	parts := splitTarget(target)
	switch count := strings.Count(target, PathPlaceholder); {
	case count > maxPathPlaceholders:
		return errs.Invalid(field, "has {path} %d times; use it at most %d times", count, maxPathPlaceholders)
	case HasPathPlaceholder(parts.origin), parts.isOpaque() && HasPathPlaceholder(parts.hostInOpaquePath()):
		return errs.Invalid(field,
			"has {path} in or before its host, which a visitor may not choose; put it after a /, ? or #")
	case !parts.hasAuthority && strings.HasPrefix(strings.ReplaceAll(parts.path, PathPlaceholder, ""), "//"):
		return errs.Invalid(field, "would begin with // if {path} were empty, which makes a host; put a name before it")
	default:
		return nil
	}
}

// hostInOpaquePath returns what an app may take for a host in a target such as "mailto:ana@example.com",
// "microsoft-edge:https://example.com/" or "sip:example.com".
func (p targetParts) hostInOpaquePath() string {
	if _, _, isHTTP := cutScheme(p.path); isHTTP {
		return splitTarget(p.path).origin
	}
	if _, host, isAddress := strings.Cut(p.path, "@"); isAddress {
		return host
	}
	if scheme, rest := cutAnyScheme(p.path); isWebScheme(scheme) {
		return cutAtAny(strings.TrimLeft(rest, `/\`), "/")
	}
	switch strings.ToLower(p.origin) {
	case "tel:", "sms:", "geo:": // These hold numbers.
		return ""
	default:
		return cutAtAny(p.path, "/:")
	}
}

// targetParts is a target of any scheme, cut into parts that give the target again when they are joined.
type targetParts struct {
	origin       string // the scheme, and the authority if there is one
	path         string
	query        string // with its "?"
	fragment     string // with its "#"
	hasAuthority bool
}

func splitTarget(target string) targetParts {
	var parts targetParts
	target, parts.fragment = cutFragment(target)
	if i := strings.IndexByte(target, '?'); i >= 0 {
		target, parts.query = target[:i], target[i:]
	}

	pathStart := strings.IndexByte(target, ':') + 1
	if afterSlashes, ok := strings.CutPrefix(target[pathStart:], "//"); ok {
		authority, _, _ := strings.Cut(afterSlashes, "/")
		length := len(authority)
		if _, _, isHTTP := cutScheme(target); isHTTP {
			_, length = findAuthority(afterSlashes)
		}
		pathStart += len("//") + length
		parts.hasAuthority = true
	}
	parts.origin, parts.path = target[:pathStart], target[pathStart:]
	return parts
}

// isOpaque reports whether the path is no list of segments, as in "mailto:ana@example.com".
func (p targetParts) isOpaque() bool { return !p.hasAuthority && !strings.HasPrefix(p.path, "/") }

// mapAroundPlaceholders applies encode to the text before, between and after the occurrences of PathPlaceholder.
func mapAroundPlaceholders(text string, encode func(string) string) string {
	pieces := strings.Split(text, PathPlaceholder)
	for i, piece := range pieces {
		pieces[i] = encode(piece)
	}
	return strings.Join(pieces, PathPlaceholder)
}
