package link

import "slices"

const (
	textStyle  = '\uFE0E'
	emojiStyle = '\uFE0F'
	keycap     = '\u20E3'
	blackFlag  = '\U0001F3F4'
	tagOffset  = '\U000E0000' // a tag is an ASCII character plus this
	cancelTag  = '\U000E007F'
)

// emojiLen returns the length of the emoji sequence (Unicode UTS #51) that s
// starts with, or 0 if there is none. It checks the sequence's shape, not that
// a font has a picture for it, so future emoji pass too.
func emojiLen(s []rune) int {
	n := elementLen(s)
	for n > 0 && at(s, n) == zeroWidthJoiner {
		next := elementLen(s[n+1:])
		if next == 0 {
			break
		}
		n += 1 + next
	}
	return n
}

// elementLen is emojiLen for a sequence without joiners. Skin tones and the two
// halves of a country's flag are visible alone, and so are elements of their own.
func elementLen(s []rune) int {
	base, n := at(s, 0), 1
	if at(s, 1) == emojiStyle || at(s, 1) == textStyle {
		n++
	}
	switch {
	case '0' <= base && base <= '9' && at(s, n) == keycap:
		return n + 1
	case base == blackFlag:
		return n + regionLen(s[n:])
	case isPictograph(base), isSkinTone(base), isRegionalIndicator(base):
		return n
	default:
		return 0
	}
}

// regionLen returns the length of the tags that s starts with, if they spell a
// region such as "gbsct" and end in the cancel tag. Otherwise it returns 0.
func regionLen(s []rune) int {
	const minRegion, maxRegion = 3, 7
	for n, r := range s {
		if r == cancelTag && minRegion <= n && n <= maxRegion {
			return n + 1
		}
		if c := r - tagOffset; (c < 'a' || c > 'z') && (c < '0' || c > '9') {
			break
		}
	}
	return 0
}

func isSkinTone(r rune) bool { return 0x1F3FB <= r && r <= 0x1F3FF }

func isRegionalIndicator(r rune) bool { return 0x1F1E6 <= r && r <= 0x1F1FF }

func isPictograph(r rune) bool {
	i, isBound := slices.BinarySearch(pictographBounds[:], r)
	return isBound || i%2 == 1
}

// pictographBounds holds the first and last rune of each range that has the
// Extended_Pictographic property, which package unicode lacks. The ranges are
// those of Unicode 14, and include the blocks set aside for later emoji.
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
