package link

import (
	"strings"
	"unicode/utf8"
)

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// isLowerAlphanumeric reports whether r is in a-z or 0-9.
func isLowerAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || '0' <= r && r <= '9'
}

// appendLowerASCII appends s to dst with A-Z in lower case, and all other bytes
// unchanged.
func appendLowerASCII(dst []byte, s string) []byte {
	for i := range len(s) {
		c := s[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// hasPrefixFold is strings.HasPrefix without regard to case.
func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// excerpt shortens a user's input so that it can be quoted in an error message.
func excerpt(s string) string {
	const maxRunes = 80
	runes := 0
	for i := range s {
		if runes == maxRunes {
			return s[:i] + "…"
		}
		runes++
	}
	return s
}
