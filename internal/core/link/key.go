package link

import (
	"strings"
	"unicode/utf8"
)

// Kind says where a code came from, which decides how visits are matched to it.
type Kind uint8

// These are the kinds of code. The numbers are stored, so they must not change.
const (
	Generated Kind = 1 // made by package code; case-sensitive
	Alias     Kind = 2 // chosen by a user; case-insensitive
	Imported  Kind = 3 // brought from another service; case-sensitive
)

// Key identifies a link in the one namespace that all kinds of code share.
type Key struct {
	Domain int64
	Code   string // the result of Fold for an alias, and otherwise the code itself
}

// Storable reports whether any link could have the given code. A code that fails
// needs no look-up. It should not get one either, because PostgreSQL returns an
// error for text that has a NUL byte or invalid UTF-8.
func Storable(code string) bool {
	const maxBytes = 2048 // well above the longest code, even in decomposed form
	return code != "" && len(code) <= maxBytes && utf8.ValidString(code) && !strings.Contains(code, "\x00")
}
