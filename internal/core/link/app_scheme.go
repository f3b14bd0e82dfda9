package link

import (
	"fmt"
	"slices"
	"strings"

	"atajo/internal/core/errs"
)

// Schemes lists the schemes besides http and https that targets may have, in lower case. Such a target opens an app,
// as "mailto:ana@example.com" does.
type Schemes []string

// UnmarshalText parses a list with commas, such as "mailto,tel,myapp". A scheme may end in ":" or "://".
func (s *Schemes) UnmarshalText(text []byte) error {
	*s = nil
	for item := range strings.SplitSeq(string(text), ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		name := strings.TrimSuffix(strings.TrimSuffix(item, "://"), ":")
		scheme, rest := cutAnyScheme(name + ":")
		switch {
		case scheme == "" || rest != "":
			return fmt.Errorf("%.40q is not a scheme; write a list such as mailto,tel,myapp", item)
		case isUnsafeScheme(scheme):
			return fmt.Errorf("%s can never be allowed, because %s", scheme, unsafeSchemeReason)
		case !isWebScheme(scheme) && !slices.Contains(*s, scheme):
			*s = append(*s, scheme)
		}
	}
	return nil
}

// String returns the form that UnmarshalText reads.
func (s Schemes) String() string { return strings.Join(s, ",") }

// ParseTarget is like the function ParseTarget, but also accepts the listed schemes. For those, only Target.URL is
// set. It has the scheme in lower case, and percent escapes for the bytes that no URL may have.
func (s Schemes) ParseTarget(field, raw string) (Target, error) {
	raw = strings.TrimSpace(raw)
	if !IsAppTarget(raw) {
		return ParseTarget(field, raw)
	}
	if err := checkTargetText(field, raw); err != nil {
		return Target{}, err
	}
	scheme, rest := cutAnyScheme(raw)
	switch {
	case isUnsafeScheme(scheme):
		return Target{}, errs.Invalid(field,
			"must begin with http:// or https://, and can never begin with %s:, because %s", scheme, unsafeSchemeReason)
	case slices.Contains(s, scheme):
		url, err := cleanAppTarget(field, scheme, rest)
		return Target{URL: url}, err
	case startsWithHostName(raw): // as in "example.com:8080/page"
		return Target{}, schemeError(field, raw)
	default:
		return Target{}, errs.Invalid(field,
			"must begin with http:// or https://; the server's --allow-schemes does not list %q", excerpt(scheme))
	}
}

// IsAppTarget reports whether a target has a scheme other than http and https.
func IsAppTarget(target string) bool {
	scheme, _ := cutAnyScheme(target)
	return scheme != "" && !isWebScheme(scheme)
}

func isWebScheme(scheme string) bool { return scheme == "https" || scheme == "http" }

const unsafeSchemeReason = "such a URL can run a script or open a visitor's own files"

func isUnsafeScheme(scheme string) bool {
	switch scheme {
	case "javascript", "vbscript", "data", "file", "blob":
		return true
	default:
		return false
	}
}

// cutAnyScheme splits a URL at the colon after its scheme, which it returns in lower case. If the URL does not begin
// with a scheme as RFC 3986 defines it, scheme is empty.
func cutAnyScheme(url string) (scheme, rest string) {
	for i := range len(url) {
		switch c := url[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
		case i > 0 && ('0' <= c && c <= '9' || c == '+' || c == '-' || c == '.'):
		case i > 0 && c == ':':
			return strings.ToLower(url[:i]), url[i+1:]
		default:
			return "", url
		}
	}
	return "", url
}

// cleanAppTarget returns the stored form of a target. rest is what follows the colon after its scheme.
func cleanAppTarget(field, scheme, rest string) (string, error) {
	if rest == "" {
		return "", errs.Invalid(field, "has nothing after %s:; give the whole address", scheme)
	}
	// Browsers read the hosts of these schemes as they read that of an http URL, with or without the slashes.
	if scheme == "ftp" || scheme == "ws" || scheme == "wss" {
		target, err := ParseTarget(field, "http://"+strings.TrimPrefix(rest, "//"))
		return scheme + strings.TrimPrefix(target.URL, "http"), err
	}
	url := scheme + ":" + mapAroundPlaceholders(rest, escapeForeignBytes)
	if len(url) > MaxTargetBytes {
		return "", errs.Invalid(field,
			"is %d bytes long once percent-encoded; shorten it to %d", len(url), MaxTargetBytes)
	}
	return url, nil
}

// escapeForeignBytes percent-encodes the bytes that RFC 3986 allows nowhere in a URL.
func escapeForeignBytes(text string) string {
	escaped := make([]byte, 0, len(text))
	for i := range len(text) {
		if hasOnlyRFC3986Bytes(text[i : i+1]) {
			escaped = append(escaped, text[i])
		} else {
			escaped = appendPercentEncoded(escaped, text[i])
		}
	}
	return string(escaped)
}

// takesQuery reports whether parameters may be added to a target. A telephone number would be spoiled by them.
func takesQuery(target string) bool { return !strings.HasPrefix(target, "tel:") }
