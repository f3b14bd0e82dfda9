package visitor

import "strings"

// CountryCode returns the two letters of a CDN's country header in upper case.
// It returns "" for anything else, and for the codes that CDNs send when they
// do not know. The result may alias header.
func CountryCode(header string) string {
	if len(header) != 2 || !all(header, isLetter) {
		return ""
	}
	code := strings.ToUpper(header)
	if code == "XX" || code == "ZZ" {
		return ""
	}
	return code
}
