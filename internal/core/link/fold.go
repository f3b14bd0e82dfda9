package link

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold returns the form that all spellings of an alias share: the code after
// Unicode case folding, in normalization form NFC. The result is stored as the
// alias's key, so for a given alias it must never change.
//
// Fold is idempotent and safe for concurrent use. It does not allocate if code is
// ASCII without capitals.
func Fold(code string) string {
	if isASCII(code) {
		return strings.ToLower(code)
	}
	// Unicode's canonical caseless match decomposes before it folds, because
	// folding turns one combining mark (U+0345) into a letter.
	folded := cases.Fold().String(norm.NFD.String(code))
	return norm.NFC.String(foldCherokee(folded))
}

// AppendFold appends Fold(code) to dst. It does not allocate if code is ASCII and
// dst has room.
func AppendFold(dst []byte, code string) []byte {
	if !isASCII(code) {
		return append(dst, Fold(code)...)
	}
	return appendLowerASCII(dst, code)
}

// foldCherokee converts Cherokee letters to upper case. Cherokee is the one
// script that Unicode folds to upper case, and cases.Fold swaps its two cases
// instead, so that they would never get the same key.
func foldCherokee(s string) string {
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

func isCherokee(r rune) bool { return unicode.Is(unicode.Cherokee, r) }
