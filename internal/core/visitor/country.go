package visitor

import "strings"

// CountryCode returns the two-letter code in the country header of a CDN, in upper
// case. It returns "" if the header is not two letters, or is one of the codes
// that CDNs send for an unknown country. The result may alias header.
func CountryCode(header string) string {
	if len(header) != 2 || !allBytes(header, isLetter) {
		return ""
	}
	code := strings.ToUpper(header)
	if code == "XX" || code == "ZZ" {
		return ""
	}
	return code
}
