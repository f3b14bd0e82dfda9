package sheet

import (
	"regexp"
	"strings"
)

// appURLStart matches any scheme with "://", and the common ones without the slashes.
const appURLStart = `(?:[a-z][a-z0-9+.-]*://|mailto:|tel:|sms:)`

var (
	// bareHost matches a domain name and an optional port, with nothing else.
	bareHost = regexp.MustCompile(`^(?:[\pL\pN-]+\.)+\pL{2,}(?::\d+)?$`)
	// anyScheme matches the start of a URI with any scheme, such as "mailto:a".
	anyScheme = regexp.MustCompile(`^[a-z][a-z0-9+.-]*:[^\s:]`)
	// appURL matches the start of a URL that opens an app, where that is hard to take for other text.
	appURL = regexp.MustCompile(`^` + appURLStart + `\S`)
)

// IsURL reports whether a cell begins with http:// or https://.
func IsURL(cell string) bool {
	scheme, _, found := strings.Cut(Trim(cell), "://")
	return found && (strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http"))
}

func isAppURL(cell string) bool { return strings.Contains(cell, ":") && appURL.MatchString(Trim(cell)) }

// HasHost is like IsURL, but also accepts a URL without a scheme if it has a path or starts with "www.", such as
// "bit.ly/abc". A host name alone is not enough. It accepts the URL of an app too, such as "mailto:ana@example.com".
func HasHost(cell string) bool {
	if IsURL(cell) || isAppURL(cell) {
		return true
	}
	host, _, hasPath := strings.Cut(Trim(cell), "/")
	return (hasPath || strings.HasPrefix(host, "www.")) && bareHost.MatchString(host)
}

// LacksScheme reports whether a cell begins with a host name, as a URL without its scheme does.
func LacksScheme(cell string) bool {
	if IsURL(cell) {
		return false
	}
	host := cell
	if end := strings.IndexAny(cell, "/?#"); end >= 0 {
		host = cell[:end]
	}
	return bareHost.MatchString(host)
}

// IsHTTPStatus reports whether a cell is a status that a redirect rule may have. It may end with "!", which forces a
// rule in a _redirects file.
func IsHTTPStatus(cell string) bool {
	switch strings.TrimSuffix(cell, "!") {
	case "200", "301", "302", "303", "304", "307", "308", "401", "403", "404", "410", "451":
		return true
	}
	return false
}
