package link

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// MaxTargetBytes bounds a target, both as given and as stored.
const MaxTargetBytes = 32768

// maxAuthorityBytes has room for any name that DNS can hold, however it is
// spelled. The bound matters because punycode takes quadratic time.
const maxAuthorityBytes = 4096

// Target is a URL that a link may lead to.
type Target struct {
	URL  string // as stored and sent in Location; always printable ASCII
	Host string // lower case, punycode, IPv6 in brackets, less one trailing dot
	Port int    // 80 or 443 if the URL names none
}

// ParseTarget checks that raw is an http or https URL that a browser accepts.
// A refusal is an Invalid error for the given field.
//
// A URL made of RFC 3986 characters, whose host a browser would not rewrite, is
// kept byte for byte, because servers tell apart spellings that parsers treat
// as equal. Any other takes the browser's form.
func ParseTarget(field, raw string) (Target, error) {
	raw = strings.TrimSpace(raw)
	if err := checkTargetText(field, raw); err != nil {
		return Target{}, err
	}
	scheme, rest, ok := cutScheme(raw)
	if !ok {
		return Target{}, refuseScheme(field, raw)
	}
	authority, end := findAuthority(rest)
	switch {
	case strings.Contains(authority, "@"):
		return Target{}, errs.Invalid(field, "has a user name or password before the host, which can disguise it; remove everything from // to @")
	case len(authority) > maxAuthorityBytes:
		return Target{}, errs.Invalid(field, "has a host of %d bytes; check that a / follows the host", len(authority))
	}

	if isUsualName(rest[:end]) && isRFC3986(raw) {
		target := Target{URL: raw, Host: authority, Port: 443}
		if scheme == "http://" {
			target.Port = 80
		}
		return target, nil
	}

	// Nothing after the authority can make a URL invalid, so the parser, which
	// is slow, sees only the first few bytes. The slash keeps it from trimming
	// a space off the authority.
	origin, err := parseAsBrowser(scheme + rest[:end] + "/")
	if err != nil {
		return Target{}, refuseAuthority(field, authority, err)
	}
	host := origin.Hostname()
	target := Target{URL: raw, Host: strings.TrimSuffix(host, "."), Port: effectivePort(origin)}
	if isRFC3986(raw) && startsWithHost(rest[:end], host) {
		return target, nil
	}

	target.URL = origin.Protocol() + "//" + origin.Host() + browserTail(rest[end:])
	if len(target.URL) > MaxTargetBytes {
		return Target{}, errs.Invalid(field, "is %d bytes long once percent-encoded; shorten it to %d", len(target.URL), MaxTargetBytes)
	}
	return target, nil
}

// checkTargetText refuses what the URL parser would silently drop or replace.
func checkTargetText(field, raw string) error {
	switch {
	case raw == "":
		return errs.Invalid(field, "is empty; give a URL such as https://example.com/page")
	case len(raw) > MaxTargetBytes:
		return errs.Invalid(field, "is %d bytes long; shorten it to %d", len(raw), MaxTargetBytes)
	case !utf8.ValidString(raw):
		return errs.Invalid(field, "is not valid UTF-8; convert it, or percent-encode the bytes outside ASCII")
	}
	for _, r := range raw {
		if unicode.IsControl(r) {
			return errs.Invalid(field, "holds the control character %U; remove it, or percent-encode it", r)
		}
	}
	return nil
}

// cutScheme splits raw after a leading "http://" or "https://" in any case.
func cutScheme(raw string) (scheme, rest string, ok bool) {
	for _, scheme := range [...]string{"https://", "http://"} {
		if hasPrefixFold(raw, scheme) {
			return scheme, raw[len(scheme):], true
		}
	}
	return "", raw, false
}

// findAuthority returns the authority in what follows a URL's "//", and the
// offset of its end. Like a browser, it skips surplus slashes.
func findAuthority(rest string) (authority string, end int) {
	authority = strings.TrimLeft(rest, `/\`)
	start := len(rest) - len(authority)
	if i := strings.IndexAny(authority, `/\?#`); i >= 0 {
		authority = authority[:i]
	}
	return authority, start + len(authority)
}

// isUsualName is true of the likes of "shop.example", which a browser takes as
// they are. The last label begins with a letter, so this is no IPv4 address.
func isUsualName(authority string) bool {
	last := authority[strings.LastIndexByte(authority, '.')+1:]
	return last != "" && last[0] >= 'a' && !strings.ContainsFunc(authority, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' && r != '.'
	})
}

// startsWithHost reports whether authority is host, in any case and with or
// without a port.
func startsWithHost(authority, host string) bool {
	return hasPrefixFold(authority, host) && (len(authority) == len(host) || authority[len(host)] == ':')
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func isRFC3986(s string) bool {
	for i := range len(s) {
		if c := s[i]; !isPathByte(c) && strings.IndexByte("?#[]%", c) < 0 {
			return false
		}
	}
	return true
}

// WithScheme puts https:// before what people type for a URL, such as
// "example.com/page". It returns anything else as it is.
func WithScheme(raw string) string {
	authority, _ := findAuthority(raw)
	host, port, hasPort := strings.Cut(authority, ":")
	_, portErr := strconv.ParseUint(port, 10, 16)
	looksLikeHost := (strings.Contains(host, ".") || host == "localhost") && !strings.Contains(authority, "@")
	if looksLikeHost && strings.HasPrefix(raw, host) && (!hasPort || portErr == nil) {
		return "https://" + raw
	}
	return raw
}

// refuseScheme explains a target that begins with neither http:// nor https://.
func refuseScheme(field, raw string) error {
	switch authority, _ := findAuthority(raw); {
	case strings.Contains(authority, "@"):
		// What comes before the @ may be a password, so it is not echoed.
		return errs.Invalid(field, "must begin with http:// or https://")
	case WithScheme(raw) != raw:
		return errs.Invalid(field, "has no scheme; did you mean %q?", excerpt(WithScheme(raw)))
	default:
		return errs.Invalid(field, "%q must begin with http:// or https://", excerpt(raw))
	}
}

// excerpt shortens input that a message echoes.
func excerpt(s string) string {
	const maxRunes = 80
	runes := 0
	for i := range s {
		if runes++; runes > maxRunes {
			return s[:i] + "…"
		}
	}
	return s
}
