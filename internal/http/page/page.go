// Package page holds what Atajo's HTML pages share: the base style sheet (style.go) and the wording of error
// messages (Sentence). It also renders the few pages that the visitor of a short link may see (visitor.go).
package page

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentence turns an error message into a sentence, with a capital letter and a full stop. A message that begins with
// a host name, a URL or a quoted value keeps its case. An empty message stays empty.
func Sentence(message string) string {
	if message == "" {
		return ""
	}
	firstWord, _, _ := strings.Cut(message, " ")
	if !strings.ContainsAny(firstWord, ".:/") {
		first, size := utf8.DecodeRuneInString(message)
		message = string(unicode.ToUpper(first)) + message[size:]
	}
	if strings.HasSuffix(message, "?") || strings.HasSuffix(message, ".") {
		return message
	}
	return message + "."
}
