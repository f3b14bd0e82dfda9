package code

import "testing"

// Taking random bytes modulo 62 would make eight characters a fifth more frequent
// than the average. The tolerance of 10% catches that, and at 7 standard
// deviations it is too wide to be exceeded by chance.
func TestRandomCodesFavourNoCharacter(t *testing.T) {
	const (
		wantPerCharacter = 5000
		length           = 31
	)
	counts := map[rune]int{}
	for range wantPerCharacter * base / length {
		for _, c := range Random(length) {
			counts[c]++
		}
	}
	for _, c := range alphabet {
		if counts[c] < wantPerCharacter*0.9 || counts[c] > wantPerCharacter*1.1 {
			t.Errorf("%c occurred %d times; want about %d", c, counts[c], wantPerCharacter)
		}
	}
}
