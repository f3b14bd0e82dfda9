package search

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"atajo/internal/core/link"
)

// nonASCIIEscapes matches a run of percent-encoded bytes outside ASCII.
var nonASCIIEscapes = regexp.MustCompile(`(%[89a-fA-F][0-9a-fA-F])+`)

// ignoredMarks are the combining marks that people leave out when they type: the accents of Latin, Greek and Cyrillic,
// and the vowel signs of Hebrew and Arabic. The marks of other scripts, such as Devanagari, tell words apart.
var ignoredMarks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036F, Stride: 1},
	{Lo: 0x05B0, Hi: 0x05BD, Stride: 1},
	{Lo: 0x05C1, Hi: 0x05C2, Stride: 1},
	{Lo: 0x064B, Hi: 0x0652, Stride: 1},
}}

// plainLetters replaces the letters that Unicode does not split into a base letter and an accent.
var plainLetters = strings.NewReplacer(
	"æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ħ", "h", "ı", "i",
	"’", "'", "‘", "'", "“", `"`, "”", `"`,
)

// Normalize returns the form in which a search compares text: in lower case, without accents or invisible characters,
// and with percent-encoded letters decoded. The result is stored, so a change needs every link to be indexed again.
func Normalize(text string) string {
	if strings.Contains(text, "%") {
		text = nonASCIIEscapes.ReplaceAllStringFunc(text, decodeEscapes)
	}
	text = link.Fold(text)
	if utf8.RuneCountInString(text) == len(text) {
		return text
	}
	text = norm.NFD.String(width.Fold.String(text))
	text = strings.Map(dropIgnored, text)
	return plainLetters.Replace(norm.NFC.String(text))
}

// decodeEscapes decodes a match of nonASCIIEscapes, unless it is in another encoding than UTF-8.
func decodeEscapes(escapes string) string {
	decoded, err := url.PathUnescape(escapes)
	if err != nil || !utf8.ValidString(decoded) {
		return escapes
	}
	return decoded
}

func dropIgnored(r rune) rune {
	if unicode.In(r, ignoredMarks, unicode.Variation_Selector, unicode.Cf) {
		return -1
	}
	return r
}
