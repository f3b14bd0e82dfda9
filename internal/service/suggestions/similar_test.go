package suggestions

import (
	"slices"
	"testing"
)

// Among millions of links, only these look-ups find one that is old and does not begin as the name does.
func TestVariantsHoldWhatIsOneTypoAway(t *testing.T) {
	for name, code := range map[string]string{
		"iki": "wiki", "xwiki": "wiki", "viki": "wiki", "iwki": "wiki", "wik": "wiki", "viki/page": "wiki",
		"a_b_c": "a-b-c", "a-b-c": "abc", "docs/api/v2": "docs/api", "ñandúx": "ñandú",
	} {
		if !slices.Contains(variantsOf(name), code) {
			t.Errorf("the variants of %s lack %s", name, code)
		}
	}
}
