package link

import "strings"

// findHost returns the first host of a target in its stored form that matches, or "". An app's target may have none, or
// several: the one after "//", that of a web address which it wraps, or the domains of its mail addresses.
// matches also gets the path, query and fragment that follow the host.
func findHost(target string, matches func(host, tail string) bool) string {
	_, afterScheme, isWeb := cutScheme(target)
	if !isWeb {
		_, rest := cutAnyScheme(target)
		_, afterScheme, isWeb = cutScheme(rest) // as in "microsoft-edge:https://example.com"
		if !isWeb && !strings.HasPrefix(rest, "//") {
			return findMailDomain(rest, matches)
		}
	}
	authority, authorityEnd := findAuthority(afterScheme)
	host, _ := splitPort(authority[strings.LastIndexByte(authority, '@')+1:])
	if !matches(host, afterScheme[authorityEnd:]) {
		return ""
	}
	return host
}

// findMailDomain is findHost for what follows a scheme such as "mailto:" or "sip:".
func findMailDomain(rest string, matches func(host, tail string) bool) string {
	for address := range strings.SplitSeq(cutAtAny(rest, "?#"), ",") {
		_, domain, isAddress := strings.Cut(address, "@")
		domain = cutAtAny(domain, ":;/")
		if isAddress && matches(domain, "") {
			return domain
		}
	}
	return ""
}

// cutAtAny returns the text before the first of the characters.
func cutAtAny(text, characters string) string {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i]
	}
	return text
}
