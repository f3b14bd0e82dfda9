package abuse

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"atajo/internal/core/errs"
)

// The longest inputs of a report, in characters.
const (
	MaxAddressLength = 2000
	MaxReasonLength  = 2000
)

// CleanText turns any bytes into text that both databases store, and that no terminal acts on. Invalid UTF-8, control
// characters other than a line feed or a tab, and characters that reorder text each become U+FFFD, so that a reader
// sees that something was there.
func CleanText(text string) string {
	clean := func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r == '\r', r == '\u2028', r == '\u2029':
			return '\n'
		case r == '\u200E', r == '\u200F', r == '\u061C': // Ordinary right-to-left text has these marks.
			return -1
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		default:
			return r
		}
	}
	return strings.TrimSpace(strings.Map(clean, strings.ReplaceAll(text, "\r\n", "\n")))
}

// ParseAddress returns the stored form of the short link in a report. Like a browser, it drops the line breaks and tabs
// that an address picks up in a mail.
func ParseAddress(text string) (string, error) {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }
	text = CleanText(strings.TrimLeftFunc(text, isBlank))
	text = strings.NewReplacer("\n", "", "\t", "").Replace(text)
	if text == "" {
		return "", errs.Invalid("link", "is required; paste the short link that you want to report")
	}
	return text, checkLength("link", text, MaxAddressLength)
}

// ParseReason returns the stored form of the reason in a report.
func ParseReason(text string) (string, error) {
	text = CleanText(text)
	return text, checkLength("reason", text, MaxReasonLength)
}

func checkLength(field, text string, maxLength int) error {
	if length := utf8.RuneCountInString(text); length > maxLength {
		return errs.Invalid(field, "has %d characters; shorten it to %d", length, maxLength)
	}
	return nil
}
