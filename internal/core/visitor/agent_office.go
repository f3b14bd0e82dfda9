package visitor

import "strings"

// isOfficeClick reports whether a lower-case user agent is that of a Microsoft
// Office program in which somebody has clicked a link.
//
// Office follows the redirect itself, and then opens a browser. Its request
// therefore counts as the person's click. It must not use up a link with a click
// limit, though, because the browser has yet to arrive.
func isOfficeClick(lower string) bool {
	if strings.HasPrefix(lower, "microsoft office/") || strings.Contains(lower, "(compatible; ms-office") {
		return true
	}
	// On a Mac, the program's name follows a platform like a browser's. Elsewhere it
	// follows the vendor's name.
	afterPlatform := lower
	if strings.HasPrefix(lower, "mozilla/5.0 (macintosh") {
		_, afterPlatform, _ = strings.Cut(lower, ") ")
	}
	program := strings.TrimPrefix(strings.TrimPrefix(afterPlatform, "microsoft "), "office ")

	switch program[:prefixLen(program, isLetter)] {
	case "word", "excel", "powerpoint", "onenote", "visio":
		return true
	case "outlook":
		// The word alone is not enough, because it also begins other agents.
		hasVendor := program != afterPlatform
		return hasVendor || strings.HasPrefix(program, "outlook/")
	}
	return false
}
