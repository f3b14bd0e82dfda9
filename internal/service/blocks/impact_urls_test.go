package blocks_test

import (
	"testing"

	"atajo/internal/service/blocks"
)

func TestOnlyAPathOrAQueryMakesAHostAURL(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "spam.example": false, "*.spam.example": false, "spam.example:8443/": false,
		"\thttps://spam.example/\t": false, "http://[2001:db8::1]": false, "https://spam.example/#top": false,
		"https://spam.example/#/a": true,
		"spam.example/a":           true,
		"https://spam.example/a/":  true, "spam.example?id=1": true, `spam.example\a`: true,
		"spam.example/go?to=https://a.example": true, "spam.example?to=https://a.example": true,
	} {
		if got := blocks.NamesURL(text); got != want {
			t.Errorf("NamesURL(%q) = %v; want %v", text, got, want)
		}
	}
}
