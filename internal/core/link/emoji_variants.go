package link

import (
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// maxCombinedSlots is the most emoji of one code for which EmojiVariants tries every combination.
const maxCombinedSlots = 4

// selectorSlot is a place in a code, after an emoji or within a keycap, at which U+FE0F may stand.
type selectorSlot struct {
	offset int  // in the code without any U+FE0F
	base   rune // the character before it
}

// EmojiVariants returns the other spellings of a code that differ only in U+FE0F, which keyboards and apps add to
// emoji and remove from them. Keys are stored with the selectors that their links were given, so a look-up has to try
// each spelling.
//
// For a code with many emoji, it returns the spellings that software produces: with no selector, with those that
// Unicode asks for, with one after each older emoji, and with one after every emoji.
func EmojiVariants(code string) []string {
	if isASCII(code) || !utf8.ValidString(code) {
		return nil
	}
	bare := strings.ReplaceAll(code, string(emojiPresentation), "")
	all := selectorSlots(bare)
	older := slices.DeleteFunc(slices.Clone(all), func(s selectorSlot) bool { return !s.isOlderEmoji() })
	needed := slices.DeleteFunc(slices.Clone(all), func(s selectorSlot) bool { return !s.isTextByDefault() })

	choices := [][]selectorSlot{needed, nil, older, all}
	for _, slots := range [][]selectorSlot{all, older, needed} {
		if len(slots) <= maxCombinedSlots {
			choices = append(choices, subsets(slots)...)
			break
		}
	}
	var variants []string
	for _, slots := range choices {
		variant := withSelectors(bare, slots)
		if variant != code && !slices.Contains(variants, variant) {
			variants = append(variants, variant)
		}
	}
	return variants
}

func selectorSlots(bare string) []selectorSlot {
	var slots []selectorSlot
	for i, r := range bare {
		end := i + utf8.RuneLen(r)
		next, _ := utf8.DecodeRuneInString(bare[end:])
		isKeycap := next == combiningKeycap && r < utf8.RuneSelf
		if isKeycap || isPictograph(r) && next != textPresentation {
			slots = append(slots, selectorSlot{offset: end, base: r})
		}
		if isSkinTone(next) && isPictograph(r) {
			slots[len(slots)-1].base = next // A skin tone makes a picture of any emoji, as U+FE0F does.
		}
	}
	return slots
}

// isTextByDefault reports whether the emoji is drawn as a picture only with U+FE0F. Package unicode lacks the property
// Emoji_Presentation, but UAX #11 makes each character that has it wide.
func (s selectorSlot) isTextByDefault() bool {
	const (
		wideText     = "〰〽㊗㊙🈂🈷" // These are wide because they come from East Asian scripts.
		firstOfNewer = 0x1F900  // All emoji from here on are pictures, also those that package width does not know.
	)
	isWide := width.LookupRune(s.base).Kind() == width.EastAsianWide
	return s.base < firstOfNewer && !isWide || strings.ContainsRune(wideText, s.base)
}

// isOlderEmoji reports whether the emoji began as a symbol in text. Some keyboards give all of those a selector.
func (s selectorSlot) isOlderEmoji() bool { return s.base <= 0xFFFF || s.isTextByDefault() }

func subsets(slots []selectorSlot) [][]selectorSlot {
	sets := [][]selectorSlot{nil}
	for _, slot := range slots {
		for _, set := range sets {
			sets = append(sets, append(slices.Clone(set), slot))
		}
	}
	return sets
}

func withSelectors(bare string, slots []selectorSlot) string {
	var b strings.Builder
	start := 0
	for _, slot := range slots {
		b.WriteString(bare[start:slot.offset])
		b.WriteRune(emojiPresentation)
		start = slot.offset
	}
	b.WriteString(bare[start:])
	return b.String()
}
