package link

import "slices"

// These are the special runes in emoji sequences, as Unicode UTS #51 defines them.
const (
	textPresentation  = '\uFE0E' // asks for the preceding rune to be drawn as text
	emojiPresentation = '\uFE0F' // asks for the preceding rune to be drawn as a picture
	combiningKeycap   = '\u20E3'
	blackFlag         = '\U0001F3F4'
	tagOffset         = '\U000E0000' // A tag rune is an ASCII character plus this.
	cancelTag         = '\U000E007F'
)

// emojiLen returns the number of runes in the emoji sequence at the start of s,
// or 0 if there is none. A sequence is one or more elements with zero-width
// joiners between them.
//
// Only the structure of the sequence is checked, and not whether Unicode has
// assigned it a picture, so that future emoji are accepted too.
func emojiLen(s []rune) int {
	n := emojiElementLen(s)
	for n > 0 && runeAt(s, n) == zeroWidthJoiner {
		next := emojiElementLen(s[n+1:])
		if next == 0 {
			break
		}
		n += 1 + next
	}
	return n
}

// emojiElementLen is emojiLen for a sequence without joiners. A skin tone, and
// each of the two runes of a country's flag, is visible even when it stands
// alone, and so counts as an element of its own.
func emojiElementLen(s []rune) int {
	base := runeAt(s, 0)
	n := 1
	if runeAt(s, 1) == emojiPresentation || runeAt(s, 1) == textPresentation {
		n++
	}
	switch {
	case '0' <= base && base <= '9' && runeAt(s, n) == combiningKeycap:
		return n + 1
	case base == blackFlag:
		return n + subdivisionTagsLen(s[n:])
	case isPictograph(base), isSkinTone(base), isRegionalIndicator(base):
		return n
	default:
		return 0
	}
}

// subdivisionTagsLen returns the number of tag runes at the start of s, if they
// spell the code of a country's subdivision and end with the cancel tag. Such
// tags turn a black flag into a region's flag: "gbsct" gives that of Scotland. It
// returns 0 for anything else.
func subdivisionTagsLen(s []rune) int {
	const (
		minCodeLength = 3
		maxCodeLength = 7
	)
	for n, r := range s {
		if r == cancelTag && minCodeLength <= n && n <= maxCodeLength {
			return n + 1
		}
		if !isLowerAlphanumeric(r - tagOffset) {
			break
		}
	}
	return 0
}

func isSkinTone(r rune) bool { return 0x1F3FB <= r && r <= 0x1F3FF }

func isRegionalIndicator(r rune) bool { return 0x1F1E6 <= r && r <= 0x1F1FF }

func isPictograph(r rune) bool {
	// At an odd index, r falls between the first and the last rune of a range.
	i, isBound := slices.BinarySearch(pictographBounds[:], r)
	return isBound || i%2 == 1
}

// pictographBounds holds the first and the last rune of each range that has the
// Extended_Pictographic property, for which package unicode has no table. The
// ranges are those of Unicode 14, and include the blocks reserved for later emoji.
var pictographBounds = [...]rune{
	0x00A9, 0x00A9, 0x00AE, 0x00AE, 0x203C, 0x203C, 0x2049, 0x2049, 0x2122, 0x2122,
	0x2139, 0x2139, 0x2194, 0x2199, 0x21A9, 0x21AA, 0x231A, 0x231B, 0x2328, 0x2328,
	0x2388, 0x2388, 0x23CF, 0x23CF, 0x23E9, 0x23F3, 0x23F8, 0x23FA, 0x24C2, 0x24C2,
	0x25AA, 0x25AB, 0x25B6, 0x25B6, 0x25C0, 0x25C0, 0x25FB, 0x25FE, 0x2600, 0x2605,
	0x2607, 0x2612, 0x2614, 0x2685, 0x2690, 0x2705, 0x2708, 0x2712, 0x2714, 0x2714,
	0x2716, 0x2716, 0x271D, 0x271D, 0x2721, 0x2721, 0x2728, 0x2728, 0x2733, 0x2734,
	0x2744, 0x2744, 0x2747, 0x2747, 0x274C, 0x274C, 0x274E, 0x274E, 0x2753, 0x2755,
	0x2757, 0x2757, 0x2763, 0x2767, 0x2795, 0x2797, 0x27A1, 0x27A1, 0x27B0, 0x27B0,
	0x27BF, 0x27BF, 0x2934, 0x2935, 0x2B05, 0x2B07, 0x2B1B, 0x2B1C, 0x2B50, 0x2B50,
	0x2B55, 0x2B55, 0x3030, 0x3030, 0x303D, 0x303D, 0x3297, 0x3297, 0x3299, 0x3299,
	0x1F000, 0x1F0FF, 0x1F10D, 0x1F10F, 0x1F12F, 0x1F12F, 0x1F16C, 0x1F171, 0x1F17E, 0x1F17F,
	0x1F18E, 0x1F18E, 0x1F191, 0x1F19A, 0x1F1AD, 0x1F1E5, 0x1F201, 0x1F20F, 0x1F21A, 0x1F21A,
	0x1F22F, 0x1F22F, 0x1F232, 0x1F23A, 0x1F23C, 0x1F23F, 0x1F249, 0x1F3FA, 0x1F400, 0x1F53D,
	0x1F546, 0x1F64F, 0x1F680, 0x1F6FF, 0x1F774, 0x1F77F, 0x1F7D5, 0x1F7FF, 0x1F80C, 0x1F80F,
	0x1F848, 0x1F84F, 0x1F85A, 0x1F85F, 0x1F888, 0x1F88F, 0x1F8AE, 0x1F8FF, 0x1F90C, 0x1F93A,
	0x1F93C, 0x1F945, 0x1F947, 0x1FAFF, 0x1FC00, 0x1FFFD,
}
