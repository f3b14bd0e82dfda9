package link

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// An added path is what follows a link's code and its slash in a visit, still percent-encoded as the visitor wrote it.

// These are the characters, besides letters, digits and escapes, that an added path keeps in each part of a target.
const (
	keptInPath = "-._~/!$&'()*+,;=:@"
	// A value in a query or a fragment must not start another parameter, and a "+" would be read as a space.
	keptInValue = "-._~/!$'()*,:@"
	// The path of a URL such as "sms:+1555" must gain no recipient or parameter.
	keptInOpaquePath = "-._~/!$'()*+:"
)

// maxDecodings is through how many layers of percent-encoding an added path is checked. Each proxy before the target's
// server may remove one.
const maxDecodings = 4

// overlongForms replaces the two-byte forms of ".", "/" and "\", which are invalid UTF-8 but which servers may decode.
var overlongForms = strings.NewReplacer("\xC0\xAE", ".", "\xC0\xAF", "/", "\xC1\x9C", "/")

// ForwardsPath reports whether a visit may add a path after the link's code.
func (r *Route) ForwardsPath() bool { return r.Options != nil && r.Options.ForwardPath }

// AcceptsPath reports whether an added path stays within each of the link's targets, however a browser or the
// target's server reads it. A visit with any other must not be redirected. No escaping could make it safe, because
// servers decode a path before they resolve its dot segments.
func (r *Route) AcceptsPath(added string) bool {
	decoded, ok := decodeAsServersMay(added)
	if !ok || strings.HasPrefix(strings.TrimLeftFunc(decoded, isIgnoredInPath), "/") || hasDotSegment(decoded) {
		return false
	}
	for target := range r.Targets() {
		parts := splitTarget(target)
		if parts.isOpaque() && parts.putsAddedPathInPath() && strings.Contains(decoded, "@") {
			return false
		}
		if !fitsPlaceholders(target[len(parts.origin):], added) {
			return false
		}
	}
	return true
}

// fitsPlaceholders reports whether an added path can stand for each PathPlaceholder in the tail of a target. It could
// form a dot segment with the text beside one, as ";" does in "/x/..{path}".
func fitsPlaceholders(tail, added string) bool {
	if strings.Count(tail, PathPlaceholder)*len(added) > MaxTargetBytes {
		return false
	}
	for segment := range strings.SplitSeq(tail, "/") {
		if !HasPathPlaceholder(segment) {
			continue
		}
		decoded, ok := decodeAsServersMay(strings.ReplaceAll(segment, PathPlaceholder, added))
		if !ok || hasDotSegment(decoded) {
			return false
		}
	}
	return true
}

// WithPath returns a target with an added path in place of each PathPlaceholder, or else at the end of its path. added
// must be empty, or have passed Route.AcceptsPath.
func WithPath(target, added string) string {
	if added == "" && !HasPathPlaceholder(target) {
		return target
	}
	parts := splitTarget(target)
	inPath := escapeAdded(added, keptInPath)
	if parts.isOpaque() {
		inPath = escapeAdded(added, keptInOpaquePath)
	}

	path := parts.path
	switch {
	case HasPathPlaceholder(path):
		path = strings.ReplaceAll(path, PathPlaceholder, inPath)
	case parts.putsAddedPathInPath() && added != "":
		path = strings.TrimSuffix(path, "/") + "/" + inPath
	}
	rest := parts.query + parts.fragment
	if HasPathPlaceholder(rest) {
		rest = strings.ReplaceAll(rest, PathPlaceholder, escapeAdded(added, keptInValue))
	}
	return parts.origin + path + rest
}

// putsAddedPathInPath is false if only the query or the fragment takes an added path.
func (p targetParts) putsAddedPathInPath() bool {
	return HasPathPlaceholder(p.path) || !HasPathPlaceholder(p.query) && !HasPathPlaceholder(p.fragment)
}

// VisitPath returns the path of a visit to a code with an added path, which may be empty.
func VisitPath(code, added string) string {
	path := "/" + EscapeCode(code)
	if added == "" {
		return path
	}
	return strings.TrimSuffix(path, "/") + "/" + escapeAdded(added, keptInPath)
}

// escapeAdded percent-encodes each byte of an added path that is not a letter, a digit, in kept, or part of an escape.
func escapeAdded(added, kept string) string {
	escaped := make([]byte, 0, len(added))
	for i := range len(added) {
		c := added[i]
		_, startsEscape := EscapedByte(added[i:])
		if startsEscape || isLowerAlphanumeric(rune(c)) || 'A' <= c && c <= 'Z' || strings.IndexByte(kept, c) >= 0 {
			escaped = append(escaped, c)
		} else {
			escaped = appendPercentEncoded(escaped, c)
		}
	}
	return string(escaped)
}

// decodeAsServersMay returns the most that any server makes of a path: without escapes, with plain dots and slashes
// for their full-width and overlong forms, and with slashes for backslashes. It fails if escapes are nested too deeply.
func decodeAsServersMay(path string) (decoded string, ok bool) {
	for range maxDecodings + 1 {
		decoded = unescape(path)
		if !isASCII(decoded) {
			decoded = norm.NFKC.String(overlongForms.Replace(decoded))
		}
		if decoded == path {
			return strings.ReplaceAll(decoded, `\`, "/"), true
		}
		path = decoded
	}
	return "", false
}

// hasDotSegment reports whether a decoded path has a segment that some server takes for "." or "..".
func hasDotSegment(path string) bool {
	for segment := range strings.SplitSeq(path, "/") {
		// Java servers drop what follows a ";", and a proxy that decodes may end the path at the other three.
		if end := strings.IndexAny(segment, ";?#\x00"); end >= 0 {
			segment = segment[:end]
		}
		name := strings.Join(strings.FieldsFunc(segment, isIgnoredInPath), "")
		if name == "." || name == ".." {
			return true
		}
	}
	return false
}

// isIgnoredInPath reports whether a parser or a file system may drop r. Browsers drop tabs and line breaks, and
// Windows drops trailing spaces.
func isIgnoredInPath(r rune) bool { return r == ' ' || unicode.In(r, unicode.Cc, unicode.Cf) }
