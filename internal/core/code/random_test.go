package code

import "testing"

func TestRandomCodesFavourNoCharacter(t *testing.T) {
	// Taking bytes modulo 62 would give eight characters a fifth more. The bounds are 7 deviations.
	const each, length = 5000, 31
	counts := map[rune]int{}
	for range each * base / length {
		for _, c := range Random(length) {
			counts[c]++
		}
	}
	for _, c := range alphabet {
		if counts[c] < each*0.9 || counts[c] > each*1.1 {
			t.Errorf("%c came %d times; want about %d", c, counts[c], each)
		}
	}
}
