package link

import (
	"net/url"
	"strconv"
	"strings"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"

	"atajo/internal/core/errs"
)

// Browsers parse URLs by the WHATWG URL Standard. Package net/url follows RFC 3986
// instead, and disagrees with them on backslashes, Unicode hosts and the forms of
// an IPv4 address. A target must lead to the host that was checked, so targets are
// parsed with github.com/nlnwa/whatwg-url.
//
// This file works around the places where version 0.6.2 of that library departs
// from the standard or is too slow. The library has no options for them. After an
// upgrade, the tests of this package show whether a workaround can be removed.

// parseWHATWG parses an absolute URL as a browser does.
//
// The library gets four things about hosts wrong:
//
//   - It validates the "xn--" labels of an ASCII name, which browsers do not.
//   - It rejects "_" in a Unicode name.
//   - It accepts a sign in the parts of an IPv4 address, as in "-1" and "+1".
//   - It accepts extra brackets around an IPv6 address.
//
// A hook therefore converts the host to ASCII first, and gives the library a
// substitute that has none of these features. If the library finds the substitute
// to be a valid domain name, and not an IP address, it calls a second hook, which
// puts the real name back.
func parseWHATWG(raw string) (*whatwg.Url, error) {
	var asciiDomain string
	substituteHost := func(_ *whatwg.Url, host string) string {
		if strings.Count(host, "[") > 1 || strings.Count(host, "]") > 1 {
			return "[]" // The library rejects this, as it should have rejected host.
		}
		asciiDomain = domainToASCII(host)
		if asciiDomain == "" {
			return host
		}
		return strings.Map(replaceSignWithLetter, asciiDomain)
	}
	restoreHost := func(_ *whatwg.Url, parsed string) string {
		if asciiDomain == "" {
			return parsed
		}
		return asciiDomain
	}
	return whatwg.NewParser(
		whatwg.WithPreParseHostFunc(substituteHost),
		whatwg.WithPostParseHostFunc(restoreHost),
		whatwg.WithPathPercentEncodeSet(pathEncodeSet()),
	).Parse(raw)
}

// replaceSignWithLetter hides both the signs of numbers and the "xn--" prefix from
// the library. The letter is not a hexadecimal digit, so it forms no new number.
func replaceSignWithLetter(r rune) rune {
	if r == '-' || r == '+' {
		return 'z'
	}
	return r
}

// domainToASCII percent-decodes a host and converts it to lower-case ASCII, with
// punycode where that is needed. It returns "" for an IPv6 address, and for a host
// that cannot be converted.
func domainToASCII(host string) string {
	domain, err := url.PathUnescape(host)
	if err != nil {
		return ""
	}
	if !isASCII(domain) {
		profile := idna.New(
			idna.MapForLookup(),
			idna.BidiRule(),
			idna.StrictDomainName(false),
			idna.CheckHyphens(false),
		)
		domain, err = profile.ToASCII(strings.ToValidUTF8(domain, "\uFFFD"))
		if err != nil {
			return ""
		}
	}
	// The library would decode a "%" a second time, and take "[" for the start of
	// an IPv6 address.
	if strings.ContainsAny(domain, "%[") {
		return ""
	}
	return strings.ToLower(domain)
}

// normalizeTail returns a browser's form of the path, query and fragment that
// follow an authority, except that PathPlaceholder stays unescaped.
//
// The library gives the same result, but joins the segments of a path in
// quadratic time, which is a third of a second for a target full of slashes.
func normalizeTail(tail string) string {
	beforeFragment, fragment, hasFragment := strings.Cut(tail, "#")
	path, query, hasQuery := strings.Cut(beforeFragment, "?")
	path = removeDotSegments(strings.ReplaceAll(path, `\`, "/"))

	encode := whatwg.NewParser().PercentEncodeString
	pathSet := pathEncodeSet() // Of the three sets, only this one has the braces.
	normalized := mapAroundPlaceholders(path, func(piece string) string { return encode(piece, pathSet) })
	if hasQuery {
		normalized += "?" + encode(query, whatwg.SpecialQueryPercentEncodeSet)
	}
	if hasFragment {
		normalized += "#" + encode(fragment, whatwg.FragmentPercentEncodeSet)
	}
	return normalized
}

// removeDotSegments resolves the "." and ".." segments of a path. Unlike
// path.Clean, it recognizes dots that are percent-encoded, and keeps empty
// segments and a trailing slash.
func removeDotSegments(path string) string {
	var kept []string
	endsInDotSegment := false
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		decoded := strings.ReplaceAll(strings.ToLower(segment), "%2e", ".")
		endsInDotSegment = decoded == "." || decoded == ".."
		switch {
		case !endsInDotSegment:
			kept = append(kept, segment)
		case decoded == ".." && len(kept) > 0:
			kept = kept[:len(kept)-1]
		}
	}
	if endsInDotSegment {
		kept = append(kept, "") // "/a/b/.." becomes "/a/", and not "/a".
	}
	return "/" + strings.Join(kept, "/")
}

// pathEncodeSet returns the characters that are percent-encoded in a path. The
// standard includes "^", which the library's set lacks.
func pathEncodeSet() *whatwg.PercentEncodeSet { return whatwg.PathPercentEncodeSet.Set('^') }

// effectivePort returns the port of u, or else the default port of its scheme.
// The library's Url.DecodedPort would mistake port 0 for a missing port.
func effectivePort(u *whatwg.Url) int {
	if port, err := strconv.Atoi(u.Port()); err == nil {
		return port
	}
	if u.Scheme() == "https" {
		return httpsPort
	}
	return httpPort
}

// authorityError turns an error from parseWHATWG into one for the user.
func authorityError(field, authority string, err error) error {
	switch whatwgerrors.Type(err) {
	case whatwgerrors.HostMissing:
		return errs.Invalid(field, "has no host; give one after the //, as in https://example.com/page")
	case whatwgerrors.PortInvalid, whatwgerrors.PortOutOfRange:
		return errs.Invalid(field, "%q has an invalid port; give a number up to 65535, or none", excerpt(authority))
	default:
		return errs.Invalid(field,
			"%q is not a valid host; give a domain name, an IPv4 address, or an IPv6 address in brackets",
			excerpt(authority))
	}
}
