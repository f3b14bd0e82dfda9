package sheet

import (
	"slices"
	"strings"
	"time"
)

const (
	// maxPlainDigits is the length of the longest whole number that Excel shows digit for digit.
	maxPlainDigits = 11

	digits = "0123456789"
	// valueSymbols are what numbers, amounts, dates and times hold besides digits and words.
	valueSymbols = " .,:/-+%()$€£¥"
)

// wouldBeConverted reports whether a spreadsheet might read a cell as a number, a date, a time or a truth value, and
// then show it differently. That depends on the reader's locale, so it errs towards true.
func wouldBeConverted(cell string) bool {
	if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		return true
	}
	if cell != "" && strings.TrimLeft(cell, digits) == "" {
		return len(cell) > maxPlainDigits || len(cell) > 1 && cell[0] == '0'
	}
	if !strings.ContainsAny(cell, digits) {
		return false
	}
	isDigitOrSymbol := func(r rune) bool { return strings.ContainsRune(digits+valueSymbols, r) }
	for word := range strings.FieldsFuncSeq(cell, isDigitOrSymbol) {
		if !isValueWord(word) {
			return false
		}
	}
	return true
}

// isValueWord reports whether a word can be part of a number, a date or a time: as in 1e5, 9am or SEPT2.
func isValueWord(word string) bool {
	const minMonthLetters = 3
	if slices.ContainsFunc([]string{"e", "t", "am", "pm"}, func(w string) bool { return strings.EqualFold(w, word) }) {
		return true
	}
	for month := time.January; month <= time.December && len(word) >= minMonthLetters; month++ {
		name := month.String()
		if len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return true
		}
	}
	return false
}
