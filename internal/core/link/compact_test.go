package link

import (
	"strings"
	"testing"
)

func TestCompactRouteEqualsTheOriginalAtEveryLength(t *testing.T) {
	for length := range 400 {
		r := Route{
			ID:      7,
			Owner:   3,
			Code:    "Menú",
			URL:     strings.Repeat("abcdefg", length)[:length],
			Options: &Options{},
			Kind:    Alias,
		}
		if got := r.Compact(); *got != r {
			t.Fatalf("got %+v, want %+v", got, r)
		}
	}
}
