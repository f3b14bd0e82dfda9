// Package validate holds the checks on users' input that several services share.
package validate

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// Line returns an error that names the field, unless text is one line of valid UTF-8 with at most maxLength
// characters.
func Line(field, text string, maxLength int) error {
	if !utf8.ValidString(text) {
		return errs.Invalid(field, "is not valid UTF-8")
	}
	if length := utf8.RuneCountInString(text); length > maxLength {
		return errs.Invalid(field, "has %d characters; shorten it to %d", length, maxLength)
	}
	if strings.ContainsFunc(text, unicode.IsControl) {
		return errs.Invalid(field, "holds a line break or another control character; remove it")
	}
	return nil
}

// MaxSearchLength is the longest text that a list can be searched for, in characters.
const MaxSearchLength = 2000

// Search checks the text that a list is searched for.
func Search(text string) error {
	return Line("q", text, MaxSearchLength)
}
