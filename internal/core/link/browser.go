package link

import (
	"net/url"
	"strconv"
	"strings"

	"atajo/internal/core/errs"

	whatwgerrors "github.com/nlnwa/whatwg-url/errors"
	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"
)

// parseAsBrowser parses an absolute URL by the WHATWG URL Standard.
//
// The library departs from the standard on hosts: it validates "xn--" labels in
// an ASCII name, refuses "_" in a Unicode name, reads "-1" and "+1" as parts of
// an IPv4 address, and overlooks surplus brackets around an IPv6 address. So it
// is shown a stand-in for the host that has none of these, and if it takes the
// stand-in for a domain, the true domain is put back.
func parseAsBrowser(raw string) (*whatwg.Url, error) {
	var domain string
	standIn := func(_ *whatwg.Url, host string) string {
		if strings.Count(host, "[") > 1 || strings.Count(host, "]") > 1 {
			return "[]" // certain to be refused
		}
		if domain = domainToASCII(host); domain == "" {
			return host
		}
		return strings.Map(maskSign, domain)
	}
	restore := func(_ *whatwg.Url, parsed string) string {
		if domain == "" {
			return parsed
		}
		return domain
	}
	return whatwg.NewParser(
		whatwg.WithPreParseHostFunc(standIn),
		whatwg.WithPostParseHostFunc(restore),
		whatwg.WithPathPercentEncodeSet(pathEncodeSet()),
	).Parse(raw)
}

func maskSign(r rune) rune {
	if r == '-' || r == '+' {
		return 'z'
	}
	return r
}

// domainToASCII percent-decodes host and maps it to lower-case ASCII. It returns
// "" for an IPv6 address and for a host that cannot be mapped.
func domainToASCII(host string) string {
	domain, err := url.PathUnescape(host)
	if err == nil && !isASCII(domain) {
		domain, err = idna.New(
			idna.MapForLookup(),
			idna.BidiRule(),
			idna.StrictDomainName(false),
			idna.CheckHyphens(false),
		).ToASCII(strings.ToValidUTF8(domain, "\uFFFD"))
	}
	if err != nil || strings.ContainsAny(domain, "%[") {
		return ""
	}
	return strings.ToLower(domain)
}

// browserTail returns a browser's form of the path, query and fragment that
// follow an authority. The library gives the same, but joins path segments in
// quadratic time: a third of a second for a target full of slashes.
func browserTail(tail string) string {
	tail, fragment, hasFragment := strings.Cut(tail, "#")
	path, query, hasQuery := strings.Cut(tail, "?")
	encode := whatwg.NewParser().PercentEncodeString
	tail = encode(resolveDots(strings.ReplaceAll(path, `\`, "/")), pathEncodeSet())
	if hasQuery {
		tail += "?" + encode(query, whatwg.SpecialQueryPercentEncodeSet)
	}
	if hasFragment {
		tail += "#" + encode(fragment, whatwg.FragmentPercentEncodeSet)
	}
	return tail
}

// resolveDots applies a path's "." and ".." segments, percent-encoded or not.
// Unlike path.Clean, it keeps empty segments.
func resolveDots(path string) string {
	var kept []string
	endsInDots := false
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		dots := strings.ReplaceAll(strings.ToLower(segment), "%2e", ".")
		if endsInDots = dots == "." || dots == ".."; !endsInDots {
			kept = append(kept, segment)
		} else if dots == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
	}
	if endsInDots {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/")
}

// pathEncodeSet adds ^, as the standard did after the library copied its set.
func pathEncodeSet() *whatwg.PercentEncodeSet { return whatwg.PathPercentEncodeSet.Set('^') }

// effectivePort stands in for Url.DecodedPort, which takes port 0 for no port.
func effectivePort(u *whatwg.Url) int {
	if port, err := strconv.Atoi(u.Port()); err == nil {
		return port
	}
	if u.Scheme() == "https" {
		return 443
	}
	return 80
}

// refuseAuthority puts an error from parseAsBrowser into plain words.
func refuseAuthority(field, authority string, err error) error {
	switch whatwgerrors.Type(err) {
	case whatwgerrors.HostMissing:
		return errs.Invalid(field, "has no host; give one after the //, as in https://example.com/page")
	case whatwgerrors.PortInvalid, whatwgerrors.PortOutOfRange:
		return errs.Invalid(field, "%q has an invalid port; give a number up to 65535, or none", excerpt(authority))
	default:
		return errs.Invalid(field, "%q is not a valid host; give a domain name, an IPv4 address, or an IPv6 address in brackets", excerpt(authority))
	}
}
