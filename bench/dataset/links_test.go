package dataset

import (
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"
)

func TestRandomLinksHaveValidURLsOfRealisticLengths(t *testing.T) {
	const count = 3000
	var lengths []int
	for _, link := range RandomLinks(rand.New(rand.NewPCG(1, 0)), count) {
		parsed, err := url.Parse(link.URL)
		if err != nil || parsed.String() != link.URL {
			t.Fatalf("%q is not a plain URL: %v", link.URL, err)
		}
		lengths = append(lengths, len(link.URL))
	}

	slices.Sort(lengths)
	median := lengths[count/2]
	p99 := lengths[count*99/100]
	if median < 90 || median > 115 || p99 < 300 {
		t.Errorf("median %d and p99 %d, want about 100 and over 300", median, p99)
	}
}
