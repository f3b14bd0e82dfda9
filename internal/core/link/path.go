package link

import "strings"

// Reserved reports whether a path, given without its leading slash, is one of
// the product's own. The list is closed: a new entry would break stored links.
func Reserved(path string) bool {
	switch path {
	case "robots.txt", "favicon.ico", "yourls-api.php":
		return true
	}
	switch first, _, _ := strings.Cut(path, "/"); first {
	case "api", "rest", "-", ".well-known":
		return true
	}
	return false
}

// TrimPunctuation drops the trailing slashes and sentence punctuation that a short
// URL picks up from the text around it.
func TrimPunctuation(code string) string {
	return strings.TrimRight(code, "/.,;:!)]")
}

// EscapeCode returns code as it stands in the path of a short URL. Slashes are
// kept, and percent-decoding the result gives code back.
func EscapeCode(code string) string {
	b := make([]byte, 0, len(code))
	for i := range len(code) {
		if c := code[i]; isPathByte(c) {
			b = append(b, c)
		} else {
			b = appendEscaped(b, c)
		}
	}
	return string(b)
}

func appendEscaped(b []byte, c byte) []byte {
	const hex = "0123456789ABCDEF"
	return append(b, '%', hex[c>>4], hex[c&0xF])
}

// isPathByte reports whether RFC 3986 lets c stand for itself in a path.
func isPathByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' ||
		strings.IndexByte("/-._~!$&'()*+,;=:@", c) >= 0
}
