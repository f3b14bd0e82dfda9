package visitor

import (
	"slices"
	"strings"
)

// Headers may hold invalid UTF-8, and only their ASCII matters here, so these
// helpers work on bytes and not on runes.

// lowerCaseBit is the one bit in which the two cases of an ASCII letter differ.
const lowerCaseBit = 0x20

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|lowerCaseBit && c|lowerCaseBit <= 'z' }

func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '-' || c == '_' }

// prefixLen returns the length of the longest prefix of s whose bytes all match.
func prefixLen(s string, match func(byte) bool) int {
	n := 0
	for n < len(s) && match(s[n]) {
		n++
	}
	return n
}

// allBytes reports whether every byte of s matches. It is true if s is empty.
func allBytes(s string, match func(byte) bool) bool { return prefixLen(s, match) == len(s) }

func startsWithDigit(s string) bool { return s != "" && isDigit(s[0]) }

// lowerASCII returns s with A-Z in lower case. Unlike strings.ToLower it never
// changes the length, so an offset in the result is also an offset in s.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if isLetter(c) {
			lower[i] = c | lowerCaseBit
		}
	}
	return string(lower)
}

func containsAny(s string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(s, substring) })
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
