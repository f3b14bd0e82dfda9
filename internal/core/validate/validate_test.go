package validate

import (
	"fmt"
	"testing"
)

func TestLineCountsCharactersAndRejectsControls(t *testing.T) {
	for text, want := range map[string]string{
		"":      "<nil>",
		"ñ日本":   "<nil>",
		"four":  "title: has 4 characters; shorten it to 3",
		"a\nb":  "title: holds a line break or another control character; remove it",
		"a\x00": "title: holds a line break or another control character; remove it",
		"\xff":  "title: is not valid UTF-8",
	} {
		if got := fmt.Sprint(Line("title", text, 3)); got != want {
			t.Errorf("%q gives %q; want %q", text, got, want)
		}
	}
}
