package link

import (
	"strings"

	"atajo/internal/core/errs"
)

const (
	// maxDNSNameBytes is the length of the longest name that DNS allows.
	maxDNSNameBytes = 253
	// maxHostBytes has room for any DNS name together with a port.
	maxHostBytes = 264
)

// ParseHost parses a host name or an IP address, with or without a port. It also
// accepts a URL that ends after its host, because people paste those. Any error
// is an Invalid error for the given field.
func ParseHost(field, raw string) (Target, error) {
	_, authority, _ := cutScheme(strings.TrimSpace(raw))
	authority = strings.TrimSuffix(authority, "/")
	if authority == "" {
		return Target{}, errs.Invalid(field, "is required; give a host name such as go.example.com")
	}
	target, err := ParseTarget(field, "https://"+authority)
	if err != nil || strings.ContainsAny(authority, authorityTerminators) || !isPlausibleHost(target.Host) {
		return Target{}, errs.Invalid(field,
			"%q is not a host name; write it as go.example.com, without a path or a *", excerpt(raw))
	}
	return target, nil
}

// isPlausibleHost reports whether a Target.Host could exist. It is stricter than
// a browser, which accepts empty labels and characters such as "*".
func isPlausibleHost(host string) bool {
	const labelCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_"
	if strings.HasPrefix(host, "[") {
		return true // ParseTarget has validated the IPv6 address.
	}
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || strings.Trim(label, labelCharacters) != "" {
			return false
		}
	}
	return len(host) <= maxDNSNameBytes
}

// splitPort splits "host:port" into "host" and ":port". port is empty if there is
// none, and an IPv6 address keeps its brackets. net.SplitHostPort would remove
// those, and would allocate an error for every host without a port.
func splitPort(authority string) (host, port string) {
	colon := strings.LastIndexByte(authority, ':')
	if colon > strings.LastIndexByte(authority, ']') {
		return authority[:colon], authority[colon:]
	}
	return authority, ""
}
