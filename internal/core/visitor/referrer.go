package visitor

import "strings"

// MaxReferrerBytes is enough of a Referer header to hold a scheme, the longest
// host name and a port.
const MaxReferrerBytes = 300

const (
	maxHostBytes  = 253
	maxLabelBytes = 63
)

// ReferrerHost returns the host of a Referer header in lower case, without
// userinfo, port or trailing dot. It returns "" for an empty header, and
// "(unknown)" for one without a plausible ASCII host name. An IP address is not
// a name, so none is ever returned. The result may alias referrer.
func ReferrerHost(referrer string) string {
	if referrer == "" {
		return ""
	}
	scheme, host, ok := strings.Cut(referrer, "://")
	if !ok || !isScheme(scheme) {
		return unknown
	}
	if end := strings.IndexAny(host, `/\?#`); end >= 0 {
		host = host[:end]
	} else if len(referrer) >= MaxReferrerBytes {
		return unknown // Cut short, so what looks like a host may be userinfo.
	}
	host = host[strings.LastIndexByte(host, '@')+1:]
	host, port, _ := strings.Cut(host, ":")
	host = strings.TrimSuffix(host, ".")
	if !all(port, isDigit) || !isHostName(host) {
		return unknown
	}
	return strings.ToLower(host)
}

func isScheme(s string) bool {
	return s != "" && all(s, func(c byte) bool { return isWordByte(c) || c == '+' || c == '.' })
}

// isHostName wants the last label to begin with a letter, which rules out
// every spelling of an IPv4 address.
func isHostName(host string) bool {
	if len(host) > maxHostBytes {
		return false
	}
	for {
		label, rest, more := strings.Cut(host, ".")
		if label == "" || len(label) > maxLabelBytes || label[0] == '-' || !all(label, isWordByte) {
			return false
		}
		if !more {
			return isLetter(label[0])
		}
		host = rest
	}
}
