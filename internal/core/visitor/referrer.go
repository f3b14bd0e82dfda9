package visitor

import "strings"

// MaxReferrerBytes is how much of a Referer header a caller needs to keep for
// ReferrerHost. It has room for a scheme, the longest host name and a port.
const MaxReferrerBytes = 300

// These are the length limits of DNS.
const (
	maxHostBytes  = 253
	maxLabelBytes = 63
)

// ReferrerHost returns the host of a Referer header in lower case, without
// userinfo, port or trailing dot. It returns "" for an empty header, and
// "(unknown)" for one that has no plausible ASCII host name. It never returns an
// IP address. The result may alias referrer.
//
// url.Parse does not suit this job. It allocates, and it rejects a URL for a bad
// escape in its path, which truncation to MaxReferrerBytes can cause.
func ReferrerHost(referrer string) string {
	if referrer == "" {
		return ""
	}
	scheme, authority, ok := strings.Cut(referrer, "://")
	if !ok || !isScheme(scheme) {
		return unknownName
	}
	if end := strings.IndexAny(authority, `/\?#`); end >= 0 {
		authority = authority[:end]
	} else if len(referrer) >= MaxReferrerBytes {
		// The header was truncated within its authority, so what looks like a host
		// could be a user name and password.
		return unknownName
	}
	hostAndPort := authority[strings.LastIndexByte(authority, '@')+1:]
	host, port, _ := strings.Cut(hostAndPort, ":")
	host = strings.TrimSuffix(host, ".")
	if !allBytes(port, isDigit) || !isHostName(host) {
		return unknownName
	}
	return strings.ToLower(host)
}

func isScheme(s string) bool {
	return s != "" && allBytes(s, func(c byte) bool { return isWordByte(c) || c == '+' || c == '.' })
}

// isHostName reports whether host is a plausible DNS name in ASCII. Its last
// label must begin with a letter, which rules out every form of IPv4 address.
func isHostName(host string) bool {
	if len(host) > maxHostBytes {
		return false
	}
	for {
		label, rest, hasMore := strings.Cut(host, ".")
		if label == "" || len(label) > maxLabelBytes || label[0] == '-' || !allBytes(label, isWordByte) {
			return false
		}
		if !hasMore {
			return isLetter(label[0])
		}
		host = rest
	}
}
