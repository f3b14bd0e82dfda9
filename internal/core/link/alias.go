package link

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// MaxAliasLength is the length limit of an alias. It counts the code points of
// the alias as the user typed it, before any normalization.
const MaxAliasLength = 128

// aliasPunctuation is the punctuation that an alias may have, apart from "/".
const aliasPunctuation = "-_.~"

const (
	zeroWidthNonJoiner = '\u200C'
	zeroWidthJoiner    = '\u200D'
)

// CheckAlias returns nil if a user may choose alias as a code, and otherwise an
// Invalid error for the field "alias". A valid alias has no hidden characters,
// and reaches the server unchanged when a browser requests it.
func CheckAlias(alias string) error {
	const field = "alias"
	length := utf8.RuneCountInString(alias)
	switch {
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
		if r, found := firstInvalidRune(segment); found {
			return errs.Invalid(field, "cannot hold %#U there; use letters, digits, emoji and - _ . ~ /", r)
		}
	}
	if Reserved(Fold(alias)) {
		return errs.WithCode(errs.CodeAliasReserved,
			errs.Invalid(field, "%q is reserved for the service's own paths; choose another", excerpt(alias)))
	}
	return nil
}

// firstInvalidRune returns the first rune of a path segment that is not part of
// a letter, a digit, an emoji or aliasPunctuation. Whether a rune is valid can
// depend on its neighbours: a combining accent, for one, must follow a letter.
func firstInvalidRune(segment string) (invalid rune, found bool) {
	runes := []rune(segment)
	for len(runes) > 0 {
		n := max(emojiLen(runes), letterLen(runes))
		if n == 0 {
			if !strings.ContainsRune(aliasPunctuation, runes[0]) {
				return runes[0], true
			}
			n = 1
		}
		runes = runes[n:]
	}
	return 0, false
}

// letterLen returns the number of runes in the letter or digit at the start of s,
// including the combining marks and joiners that belong to it. It returns 0 if s
// starts with something else. s must not be empty.
func letterLen(s []rune) int {
	if !isLetterOrDigit(s[0]) {
		return 0
	}
	n := 1
	for n < len(s) && extendsLetter(s[0], s[n-1], s[n], runeAt(s, n+1)) {
		n++
	}
	return n
}

// extendsLetter reports whether r, which stands between prev and next, belongs to
// the letter base. Invisible runes are accepted only in scripts whose spelling
// needs them. Elsewhere they would make different aliases look the same.
func extendsLetter(base, prev, r, next rune) bool {
	switch {
	case r == zeroWidthJoiner || r == zeroWidthNonJoiner:
		// Persian puts a joiner between two letters. Indic scripts put it before or
		// after a virama, which is a combining mark and may end the word.
		if !scriptUsesJoiners(base) {
			return false
		}
		return isCombiningMark(prev) || prev == base && (isLetterOrDigit(next) || isCombiningMark(next))
	case unicode.Is(unicode.Variation_Selector, r):
		return prev == base && unicode.In(base, unicode.Han, unicode.Mongolian)
	default:
		return isCombiningMark(r)
	}
}

func isLetterOrDigit(r rune) bool {
	// The numerals of some scripts, such as Ethiopic, are not decimal digits, so
	// other numbers are accepted too. Those of the Common script are not, because
	// they are fractions, superscripts and the like.
	isNumeral := unicode.IsDigit(r) || unicode.IsNumber(r) && !unicode.Is(unicode.Common, r)
	return (unicode.IsLetter(r) || isNumeral) && !isInvisible(r)
}

func isCombiningMark(r rune) bool {
	return unicode.In(r, unicode.Mn, unicode.Mc) && !isInvisible(r)
}

// isInvisible reports whether r is one of the letters and marks that draw
// nothing, such as the Hangul fillers.
func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// scriptUsesJoiners reports whether r belongs to a script in which zero-width
// joiners and non-joiners are part of ordinary spelling.
func scriptUsesJoiners(r rune) bool {
	return unicode.In(r,
		unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian,
		unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya,
		unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
		unicode.Myanmar, unicode.Khmer)
}

// runeAt returns s[i], or 0 if i is past the end.
func runeAt(s []rune, i int) rune {
	if i < len(s) {
		return s[i]
	}
	return 0
}
