package link

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// MaxTargetBytes is the length limit of a target, both as given and as stored.
const MaxTargetBytes = 32768

// maxAuthorityBytes is the length limit of a target's host and port. It has room
// for any DNS name, however that is spelled or escaped. There is a limit because
// conversion to punycode takes quadratic time.
const maxAuthorityBytes = 4096

const (
	httpPort  = 80
	httpsPort = 443
)

// authorityTerminators are the characters that end the host and port of an http
// or https URL. Browsers treat a backslash as a slash.
const authorityTerminators = `/\?#`

// Target is a validated URL that a link may redirect to.
type Target struct {
	// URL is what is stored, and sent in the Location header. It is always
	// printable ASCII.
	URL string
	// Host is in lower case and in punycode, with one trailing dot removed. An IPv6
	// address is in brackets.
	Host string
	// Port is the port in the URL, or else the default port of its scheme.
	Port int
}

// Domain returns the host, followed by the port unless that is 80 or 443. Those
// two count as the same domain, because a site on one of them usually answers on
// the other as well.
func (t Target) Domain() string {
	if t.Port == httpPort || t.Port == httpsPort {
		return t.Host
	}
	return t.Host + ":" + strconv.Itoa(t.Port)
}

// ParseTarget checks that raw is an http or https URL that a browser accepts.
// Any error is an Invalid error for the given field.
//
// If the URL has only characters that RFC 3986 allows, and a browser would not
// rewrite its host, it is kept byte for byte. That matters because servers can
// tell apart spellings that parsers treat as equal. Any other URL is converted to
// the form that a browser would request.
func ParseTarget(field, raw string) (Target, error) {
	raw = strings.TrimSpace(raw)
	if err := checkTargetText(field, raw); err != nil {
		return Target{}, err
	}
	scheme, afterScheme, ok := cutScheme(raw)
	if !ok {
		return Target{}, schemeError(field, raw)
	}
	authority, authorityEnd := findAuthority(afterScheme)
	if err := checkAuthority(field, authority); err != nil {
		return Target{}, err
	}
	// Unlike authority, rawAuthority includes any extra slashes after the "//".
	rawAuthority := afterScheme[:authorityEnd]
	tail := afterScheme[authorityEnd:]

	// Most URLs do not need the WHATWG parser, which is slow.
	if isSimpleHostName(rawAuthority) && hasOnlyRFC3986Bytes(raw) {
		target := Target{URL: raw, Host: authority, Port: httpsPort}
		if scheme == "http://" {
			target.Port = httpPort
		}
		return target, nil
	}

	// Nothing in the tail can make a URL invalid, so the parser does not have to
	// see it. The slash stops the parser from trimming a space off the authority.
	origin, err := parseWHATWG(scheme + rawAuthority + "/")
	if err != nil {
		return Target{}, authorityError(field, authority, err)
	}
	host := origin.Hostname()
	target := Target{URL: raw, Host: strings.TrimSuffix(host, "."), Port: effectivePort(origin)}
	if hasOnlyRFC3986Bytes(raw) && authorityHasHost(rawAuthority, host) {
		return target, nil
	}

	target.URL = origin.Protocol() + "//" + origin.Host() + normalizeTail(tail)
	if len(target.URL) > MaxTargetBytes {
		return Target{}, errs.Invalid(field,
			"is %d bytes long once percent-encoded; shorten it to %d", len(target.URL), MaxTargetBytes)
	}
	return target, nil
}

// checkTargetText rejects text that is empty or too long, and the characters that
// the URL parser would silently drop or replace.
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

// checkAuthority rejects the authorities that a browser accepts but a target may
// not have.
func checkAuthority(field, authority string) error {
	if strings.Contains(authority, "@") {
		return errs.Invalid(field,
			"has a user name or password before the host, which can disguise it; remove everything from // to @")
	}
	if len(authority) > maxAuthorityBytes {
		return errs.Invalid(field, "has a host of %d bytes; check that a / follows the host", len(authority))
	}
	return nil
}

// findAuthority takes what follows the "//" of a URL. It returns the authority,
// which is the userinfo, host and port, and the offset at which that ends. Like a
// browser, it skips any extra slashes before the authority.
func findAuthority(afterScheme string) (authority string, end int) {
	authority = strings.TrimLeft(afterScheme, `/\`)
	start := len(afterScheme) - len(authority)
	if i := strings.IndexAny(authority, authorityTerminators); i >= 0 {
		authority = authority[:i]
	}
	return authority, start + len(authority)
}

// isSimpleHostName reports whether authority is a lower-case ASCII name without
// a port, such as "shop.example". A browser uses such a name unchanged. Its last
// label must begin with a letter, which rules out every form of IPv4 address.
func isSimpleHostName(authority string) bool {
	for _, r := range authority {
		if !isLowerAlphanumeric(r) && r != '-' && r != '.' {
			return false
		}
	}
	lastLabel := authority[strings.LastIndexByte(authority, '.')+1:]
	return lastLabel != "" && 'a' <= lastLabel[0] && lastLabel[0] <= 'z'
}

// authorityHasHost reports whether authority is host, in any case and with or
// without a port.
func authorityHasHost(authority, host string) bool {
	return hasPrefixFold(authority, host) && (len(authority) == len(host) || authority[len(host)] == ':')
}

// hasOnlyRFC3986Bytes reports whether RFC 3986 allows every byte of s somewhere in
// a URL. It does not check that they are in the right places.
func hasOnlyRFC3986Bytes(s string) bool {
	for i := range len(s) {
		if !isPathByte(s[i]) && strings.IndexByte("?#[]%", s[i]) < 0 {
			return false
		}
	}
	return true
}
