package link

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxTrimSteps is how many of the longest results Trimmings returns, and how many of the shortest.
const maxTrimSteps = 8

// TrimPunctuation removes the punctuation, spaces and invisible characters that a short URL picks up from the text
// after it.
func TrimPunctuation(code string) string { return strings.TrimRightFunc(code, isTrailing) }

// Trimmings returns code, and then what is left as each of its trailing characters is removed in turn, down to
// TrimPunctuation(code). The steps between matter because a link's own code may end in such characters. The middle of a
// very long run is skipped.
func Trimmings(code string) []string {
	steps := []string{code}
	shortest := len(TrimPunctuation(code))
	for len(code) > shortest {
		_, size := utf8.DecodeLastRuneInString(code)
		code = code[:len(code)-size]
		if len(steps) == 2*maxTrimSteps {
			steps = append(steps[:maxTrimSteps], steps[maxTrimSteps+1:]...)
		}
		steps = append(steps, code)
	}
	return steps
}

// isTrailing reports whether r, at the end of a visit's code, may belong to the surrounding text.
func isTrailing(r rune) bool {
	const objectReplacement = '\uFFFC'
	switch {
	case r == '+': // It asks for a preview.
		return false
	case r == objectReplacement, r == unicode.ReplacementChar: // They stand for something that was lost in copying.
		return true
	case unicode.In(r, unicode.Sm, unicode.Sk): // These have the marks > | ~ ^ and `, but also a few emoji.
		return !isPictograph(r) && !isSkinTone(r)
	default:
		return unicode.In(r, unicode.P, unicode.Z, unicode.Cc, unicode.Cf) || isInvisible(r)
	}
}

// DropsPath reports whether cutting a visit's code to one of its Trimmings, of the given length, loses a path below
// that code, as it does for "docs/-". What only ends a sentence is no path, so nothing is lost of "docs/).".
func DropsPath(code string, length int) bool {
	start := max(length-len("/"), 0) // An imported code can end in the slash.
	_, path, _ := strings.Cut(code[start:], "/")
	path = strings.Replace(path, "+", "", 1) // It asks for a preview.
	return strings.TrimRightFunc(strings.TrimLeft(path, "/"), endsSentence) != ""
}

// endsSentence reports whether a trailing character is blank, or closes a sentence, a clause, a quote or a bracket.
func endsSentence(r rune) bool {
	return unicode.In(r, unicode.Terminal_Punctuation, unicode.Quotation_Mark, unicode.Pe) ||
		unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf) || isInvisible(r) ||
		strings.ContainsRune("…>`\uFFFC\uFFFD", r)
}

// TrimBlanks removes the spaces and invisible characters from the end of a path that is still percent-encoded. They
// come from the text after a URL, whereas punctuation may well be part of a forwarded path.
func TrimBlanks(path string) string {
	decoded := unescape(path)
	kept := strings.TrimRightFunc(decoded, func(r rune) bool {
		return unicode.In(r, unicode.Z, unicode.Cc, unicode.Cf) && !isEmojiTag(r)
	})
	return path[:EscapedLength(path, len(kept))]
}

// isEmojiTag reports whether r is one of the invisible characters that make up the flag of a region.
func isEmojiTag(r rune) bool { return 0xE0020 <= r && r <= 0xE007F }
