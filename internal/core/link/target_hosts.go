package link

import (
	"net/netip"
	"strings"
)

// anyAddress reports whether any address to which a target in its stored form leads matches. An address is a host, and
// the path, query and fragment that follow it.
//
// An app's target may have no address, or several: the one after "//", that of a web URL which it wraps, or the domains
// of its mail addresses.
func anyAddress(target string, matches func(host, tail string) bool) bool {
	_, afterScheme, isWeb := cutScheme(target)
	if !isWeb {
		_, rest := cutAnyScheme(target)
		_, afterScheme, isWeb = cutScheme(rest) // as in "microsoft-edge:https://example.com"
		if !isWeb && !strings.HasPrefix(rest, "//") {
			return anyMailDomain(rest, matches)
		}
		if isWeb {
			if wrapped, err := ParseReportedURL("", rest); err == nil {
				_, afterScheme, _ = cutScheme(wrapped.URL)
			}
		}
	}
	authority, authorityEnd := findAuthority(afterScheme)
	host, _ := splitPort(authority[strings.LastIndexByte(authority, '@')+1:])
	tail := afterScheme[authorityEnd:]

	if anyReadingOf(host, tail, matches) {
		return true
	}
	mapped := mappedIPv4(host)
	return mapped != "" && anyReadingOf(mapped, tail, matches)
}

// anyReadingOf reports whether an address matches as it is, with nothing in the place of PathPlaceholder, or with the
// escaped slashes of its path decoded, as some servers read them.
func anyReadingOf(host, tail string, matches func(host, tail string) bool) bool {
	if matches(host, tail) {
		return true
	}
	if HasPathPlaceholder(tail) && matches(host, WithoutPathPlaceholder(tail)) {
		return true
	}
	if !strings.Contains(tail, "%2") {
		return false
	}
	path := cutAtAny(tail, "?#")
	decoded := strings.ReplaceAll(strings.ReplaceAll(path, "%2F", "/"), "%2f", "/")
	return decoded != path && matches(host, decoded+tail[len(path):])
}

// mappedIPv4 returns the IPv4 address for which a host such as "[::ffff:c000:201]" stands, or "".
func mappedIPv4(host string) string {
	if !strings.HasPrefix(host, "[") {
		return ""
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	if err != nil || !address.Is4In6() {
		return ""
	}
	return address.Unmap().String()
}

// anyMailDomain is anyAddress for what follows a scheme such as "mailto:" or "sip:".
func anyMailDomain(rest string, matches func(host, tail string) bool) bool {
	for address := range strings.SplitSeq(cutAtAny(rest, "?#"), ",") {
		_, domain, isAddress := strings.Cut(address, "@")
		if isAddress && matches(cutAtAny(domain, ":;/"), "") {
			return true
		}
	}
	return false
}

// cutAtAny returns the text before the first of the characters.
func cutAtAny(text, characters string) string {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i]
	}
	return text
}
