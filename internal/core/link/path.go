package link

import "strings"

// Reserved reports whether the service needs a path for itself, so that it cannot
// be a link's code. path has no leading slash. Nothing may be added to this list,
// because a stored link could already have that code.
func Reserved(path string) bool {
	switch path {
	case "robots.txt", "favicon.ico", "yourls-api.php":
		return true
	}
	firstSegment, _, _ := strings.Cut(path, "/")
	switch firstSegment {
	case "api", "rest", "-", ".well-known":
		return true
	}
	return false
}

// EscapeCode percent-encodes a code for use as the path of a short URL. Decoding
// the result gives the code back.
//
// It escapes only what RFC 3986 requires, so that short URLs stay short. Package
// net/url would also escape "!", "'", "(", ")" and "*", and PathEscape "/" too.
func EscapeCode(code string) string {
	b := make([]byte, 0, len(code))
	for i := range len(code) {
		if c := code[i]; isPathByte(c) {
			b = append(b, c)
		} else {
			b = appendPercentEncoded(b, c)
		}
	}
	return string(b)
}

func appendPercentEncoded(b []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(b, '%', hex[c>>4], hex[c&0xF])
}

// isPathByte reports whether RFC 3986 allows c unescaped in a path.
func isPathByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		strings.IndexByte("/-._~!$&'()*+,;=:@", c) >= 0
}
