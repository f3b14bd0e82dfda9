package link

import (
	"strconv"
	"strings"

	"atajo/internal/core/errs"
)

// cutScheme splits raw after a leading "http://" or "https://" in any case, and
// returns that prefix in lower case. If raw has neither, rest is all of raw.
func cutScheme(raw string) (scheme, rest string, ok bool) {
	for _, scheme := range [...]string{"https://", "http://"} {
		if hasPrefixFold(raw, scheme) {
			return scheme, raw[len(scheme):], true
		}
	}
	return "", raw, false
}

// WithScheme prepends "https://" to a URL that was typed without a scheme, such
// as "example.com/page". It returns any other input unchanged.
func WithScheme(raw string) string {
	if startsWithHostName(raw) {
		return "https://" + raw
	}
	return raw
}

// startsWithHostName reports whether raw begins with what looks like a host name
// and an optional port.
func startsWithHostName(raw string) bool {
	authority, _ := findAuthority(raw)
	host, port, hasPort := strings.Cut(authority, ":")
	if strings.Contains(authority, "@") || !strings.HasPrefix(raw, host) {
		return false
	}
	if hasPort {
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return false
		}
	}
	return strings.Contains(host, ".") || host == "localhost"
}

// schemeError returns the error for a target that begins with neither "http://"
// nor "https://".
func schemeError(field, raw string) error {
	authority, _ := findAuthority(raw)
	switch {
	case strings.Contains(authority, "@"):
		// The text before the @ may be a password, so the input is not quoted.
		return errs.Invalid(field, "must begin with http:// or https://")
	case startsWithHostName(raw):
		return errs.Invalid(field, "has no scheme; did you mean %q?", excerpt(WithScheme(raw)))
	default:
		return errs.Invalid(field, "%q must begin with http:// or https://", excerpt(raw))
	}
}
