package link

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// MaxAliasLength bounds an alias, in code points as typed.
const MaxAliasLength = 128

const (
	zeroWidthNonJoiner = '\u200C'
	zeroWidthJoiner    = '\u200D'
)

// CheckAlias returns an Invalid error for the field "alias" unless a user may
// choose alias as a code. An alias that passes is visible, and reaches the
// server unchanged when a browser requests it.
func CheckAlias(alias string) error {
	const field = "alias"
	switch length := utf8.RuneCountInString(alias); {
	case length == 0:
		return errs.Invalid(field, "is empty; give at least one character, or leave it out for a generated code")
	case length > MaxAliasLength:
		return errs.Invalid(field, "is %d characters long; shorten it to %d", length, MaxAliasLength)
	case !utf8.ValidString(alias):
		return errs.Invalid(field, "is not valid UTF-8; convert it to UTF-8")
	}
	for segment := range strings.SplitSeq(alias, "/") {
		if segment == "" {
			return errs.Invalid(field, "has a / at its start, at its end or next to another; remove it")
		}
		if strings.HasSuffix(segment, ".") {
			return errs.Invalid(field, "has a dot at its end or before a /; remove it")
		}
		if r, found := findStray(segment); found {
			return errs.Invalid(field, "cannot hold %#U there; use letters, digits, emoji and - _ . ~ /", r)
		}
	}
	if Reserved(Fold(alias)) {
		return errs.Invalid(field, "%q is reserved for the service's own paths; choose another", excerpt(alias))
	}
	return nil
}

// findStray returns the first rune of segment that an alias cannot hold, or
// cannot hold in that place.
func findStray(segment string) (stray rune, found bool) {
	for rest := []rune(segment); len(rest) > 0; {
		n := max(emojiLen(rest), letterLen(rest))
		if n == 0 && !strings.ContainsRune("-_.~", rest[0]) {
			return rest[0], true
		}
		rest = rest[max(n, 1):]
	}
	return 0, false
}

// letterLen returns the length of the letter or digit that s starts with,
// including the marks and joiners that belong to it, or 0 if there is none.
func letterLen(s []rune) int {
	if !isLetterOrDigit(s[0]) {
		return 0
	}
	n := 1
	for n < len(s) && extendsLetter(s[0], s[n-1], s[n], at(s, n+1)) {
		n++
	}
	return n
}

// extendsLetter reports whether r, between prev and next, belongs to the letter
// base. Invisible runes count only in scripts that are spelled with them:
// elsewhere they would make different aliases look the same.
func extendsLetter(base, prev, r, next rune) bool {
	switch {
	case r == zeroWidthJoiner || r == zeroWidthNonJoiner:
		// Persian puts a joiner between letters; Indic scripts put it before
		// or after a virama, which may end the word.
		return usesJoiners(base) && (isMark(prev) || prev == base && (isLetterOrDigit(next) || isMark(next)))
	case unicode.Is(unicode.Variation_Selector, r):
		return prev == base && unicode.In(base, unicode.Han, unicode.Mongolian)
	default:
		return isMark(r)
	}
}

func isLetterOrDigit(r rune) bool {
	// Some scripts' numerals, such as Ethiopic's, are not decimal digits. The
	// Common script's are fractions, superscripts and the like.
	isNumeral := unicode.IsDigit(r) || unicode.IsNumber(r) && !unicode.Is(unicode.Common, r)
	return (unicode.IsLetter(r) || isNumeral) && !isInvisible(r)
}

func isMark(r rune) bool {
	return unicode.In(r, unicode.Mn, unicode.Mc) && !isInvisible(r)
}

// isInvisible picks out the letters and marks that draw nothing, such as the
// Hangul fillers.
func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func usesJoiners(r rune) bool {
	return unicode.In(r,
		unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian,
		unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya,
		unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
		unicode.Myanmar, unicode.Khmer)
}

// at returns s[i], or 0 past the end.
func at(s []rune, i int) rune {
	if i < len(s) {
		return s[i]
	}
	return 0
}
