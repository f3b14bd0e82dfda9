package resolve

import (
	"strings"
	"unicode/utf8"

	"atajo/internal/core/link"
)

// These bound the keys of one visit, however long its path is.
const (
	// maxPrefixRunes is the length of the longest code that a visit can spell, with its accents decomposed.
	maxPrefixRunes = 3 * link.MaxAliasLength
	// maxPrefixes is how many segments a code can have.
	maxPrefixes = (link.MaxImportedLength + 1) / 2
	// maxVariantBytes is the room for the emoji variants of a whole code, and again for those of its prefixes. Each
	// takes its length and variantOverheadBytes.
	maxVariantBytes      = 16 << 10
	variantOverheadBytes = 128
)

// spelling is a code that a visit may have meant.
type spelling struct {
	code      string
	folded    string // the key that an alias with this code has
	isPreview bool
	dropsPath bool // It lacks a path that is made of punctuation, as "docs" does of "docs/-".
}

// prefix is the part of a visit's code before one of its slashes.
type prefix struct {
	length    int
	spellings []spelling
}

// wholeSpellings returns the spellings of a visit's whole code, in the order in which they are tried. An imported code
// may itself end in "+", so those for a preview come last.
func wholeSpellings(code string) []spelling {
	var spellings []spelling
	budget := variantBudget(maxVariantBytes)
	add := func(untrimmed string, isPreview bool) {
		for _, trimmed := range link.Trimmings(untrimmed) {
			if link.Storable(trimmed) {
				s := spelling{code: trimmed, folded: link.Fold(trimmed), isPreview: isPreview}
				s.dropsPath = link.DropsPath(code, len(trimmed))
				spellings = budget.appendWithVariants(spellings, s)
			}
		}
	}
	add(code, false)
	if previewed, ok := strings.CutSuffix(link.TrimPunctuation(code), "+"); ok {
		add(previewed, true)
	}
	return spellings
}

// prefixesOf returns the prefixes of a visit's code that a link could have as its code, the shortest first.
func prefixesOf(code string) []prefix {
	var (
		prefixes []prefix
		folded   strings.Builder // Each segment is folded once, and the prefixes share the result's memory.
		length   int
	)
	budget := variantBudget(maxVariantBytes)
	for len(prefixes) < maxPrefixes {
		segment, _, hasSlash := strings.Cut(code[length:], "/")
		length += len(segment)
		if !hasSlash || utf8.RuneCountInString(code[:length]) > maxPrefixRunes || !link.Storable(code[:length+1]) {
			break
		}
		folded.WriteString(link.Fold(segment))
		if length > 0 {
			withSlash := code[:length+1] // An imported code can end in a slash, but an alias cannot.
			spellings := []spelling{{code: withSlash, folded: withSlash}}
			spellings = budget.appendWithVariants(spellings, spelling{code: code[:length], folded: folded.String()})
			prefixes = append(prefixes, prefix{length: length, spellings: spellings})
		}
		folded.WriteByte('/')
		length++
	}
	return prefixes
}

// variantBudget is the room that is left for emoji variants, in bytes.
type variantBudget int

// appendWithVariants appends a spelling, and then as many of its emoji variants as there is room for.
func (b *variantBudget) appendWithVariants(spellings []spelling, s spelling) []spelling {
	spellings = append(spellings, s)
	if *b <= 0 {
		return spellings
	}
	for _, variant := range link.EmojiVariants(s.code) {
		if *b > 0 && link.Storable(variant) {
			*b -= variantBudget(len(variant) + variantOverheadBytes)
			s.code, s.folded = variant, link.Fold(variant)
			spellings = append(spellings, s)
		}
	}
	return spellings
}
