package suggestions

import (
	"slices"
	"strings"
)

const (
	// separators may stand between the words of a name.
	separators = "-_.~/ "
	// typoCharacters are those that variantsOf inserts and substitutes.
	typoCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	// maxTypoLength is the longest name of which variantsOf tries every typo, at 80 look-ups for each character.
	maxTypoLength = 32

	// These are the least numbers of characters with which a likeness is more than chance.
	minPrefixLength  = 2
	minPartLength    = 3
	minOneTypoLength = 3
	minTwoTypoLength = 6
)

// rank says how a code is like a name. The lower is the closer.
type rank int

const (
	sameWords  rank = iota // They differ only in separators.
	oneTypo                // A character is added, dropped or changed, or two are swapped.
	sameParent             // The name is the code, followed by more segments.
	twoTypos               // as oneTypo, twice
	prefix                 // One begins with the other.
	likeParent             // The code is like the name's first segment.
	contains               // One is a part of the other.
	unrelated              // The code is not suggested.
)

// matcher compares case-folded codes with one case-folded name.
type matcher struct {
	name         string
	letters      []rune // of the name, without separators
	firstSegment []rune // likewise; nil if the name has only one
}

func newMatcher(name string) matcher {
	m := matcher{name: name, letters: []rune(joinWords(name, ""))}
	if first, _, found := strings.Cut(name, "/"); found {
		m.firstSegment = []rune(joinWords(first, ""))
	}
	return m
}

func (m matcher) rank(code string) rank {
	letters := []rune(joinWords(code, ""))
	r := compare(m.letters, letters)
	if strings.HasPrefix(m.name, code+"/") {
		return min(r, sameParent)
	}
	if compare(m.firstSegment, letters) != unrelated {
		return min(r, likeParent)
	}
	return r
}

// compare ranks two names that have no separators.
func compare(a, b []rune) rank {
	if len(a) > len(b) {
		a, b = b, a
	}
	switch {
	case len(a) == 0:
		return unrelated
	case slices.Equal(a, b):
		return sameWords
	case len(b) >= minOneTypoLength && isWithinTypos(a, b, 1):
		return oneTypo
	case len(b) >= minTwoTypoLength && isWithinTypos(a, b, 2):
		return twoTypos
	case len(a) >= minPrefixLength && slices.Equal(a, b[:len(a)]):
		return prefix
	case len(a) >= minPartLength && strings.Contains(string(b), string(a)):
		return contains
	default:
		return unrelated
	}
}

// isWithinTypos reports whether the optimal string alignment distance of a and b is at most typos.
func isWithinTypos(a, b []rune, typos int) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= typos
	}
	if typos == 0 {
		return false
	}
	typos--
	isSwap := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return isWithinTypos(a[1:], b[1:], typos) || isWithinTypos(a[1:], b, typos) || isWithinTypos(a, b[1:], typos) ||
		isSwap && isWithinTypos(a[2:], b[2:], typos)
}

// joinWords returns a name with the given separator in place of each run of separators.
func joinWords(name, separator string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(separators, r) }),
		separator)
}

// variantsOf returns the keys to look up for a name: itself with other separators, each of its beginnings, and all that
// are one typo away from it or from its first segment.
func variantsOf(name string) []string {
	var variants []string
	for _, separator := range []string{"", "-", "_", ".", "/"} {
		variants = append(variants, joinWords(name, separator))
	}
	for i := range name {
		variants = append(variants, name[:i])
	}
	first, _, _ := strings.Cut(name, "/")
	for _, part := range slices.Compact([]string{name, first}) {
		variants = append(variants, part)
		variants = appendTypos(variants, []rune(part))
	}
	slices.Sort(variants)
	return slices.Compact(variants)
}

func appendTypos(variants []string, name []rune) []string {
	if len(name) > maxTypoLength {
		return variants
	}
	for i := range len(name) + 1 {
		before := string(name[:i])
		rest := string(name[i:])
		afterNext := string(name[min(i+1, len(name)):])
		variants = append(variants, before+afterNext)
		for _, c := range typoCharacters {
			variants = append(variants, before+string(c)+rest, before+string(c)+afterNext)
		}
		if i+1 < len(name) {
			variants = append(variants, before+string(name[i+1])+string(name[i])+string(name[i+2:]))
		}
	}
	return variants
}

// prefixesOf returns the beginnings of a name from which to read keys in order: all of it, its first half, and its
// first few characters. The longer ones reach codes that a crowd of others would hide from the shorter.
func prefixesOf(name string) []string {
	runes := []rune(name)
	shortest := min(len(runes), minPartLength)
	return slices.Compact([]string{name, string(runes[:max(shortest, len(runes)/2)]), string(runes[:shortest])})
}
