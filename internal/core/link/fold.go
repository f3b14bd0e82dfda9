package link

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns the key that all spellings of an alias share: the code, case
// folded and in NFC. Keys are stored, so the result for a given alias must
// never change.
//
// Fold is idempotent and safe for concurrent use. It does not allocate for
// ASCII without capitals.
func Fold(code string) string {
	if isASCII(code) {
		return strings.ToLower(code)
	}
	// Unicode's canonical caseless match decomposes first, because folding
	// turns one combining mark (U+0345) into a letter.
	folded := cases.Fold().String(norm.NFD.String(code))
	return norm.NFC.String(foldCherokee(folded))
}

// AppendFold appends Fold(code) to dst. It does not allocate for ASCII if dst
// has room.
func AppendFold(dst []byte, code string) []byte {
	if !isASCII(code) {
		return append(dst, Fold(code)...)
	}
	return appendLower(dst, code)
}

// appendLower changes ASCII letters only.
func appendLower(dst []byte, s string) []byte {
	for i := range len(s) {
		c := s[i]
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// foldCherokee finishes the one script that Unicode folds to upper case, whose
// two cases cases.Fold merely swaps.
func foldCherokee(s string) string {
	isCherokee := func(r rune) bool { return unicode.Is(unicode.Cherokee, r) }
	if !strings.ContainsFunc(s, isCherokee) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if isCherokee(r) {
			return unicode.ToUpper(r)
		}
		return r
	}, s)
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
