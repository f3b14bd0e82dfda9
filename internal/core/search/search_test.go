package search_test

import (
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/core/search"
)

func TestNormalize(t *testing.T) {
	for text, want := range map[string]string{
		"Plain/Text?a=%2F":   "plain/text?a=%2f",
		"Canción":            "cancion",
		"Cancio\u0301n":      "cancion",
		"canci%C3%B3n":       "cancion",
		"caf%E9":             "caf%e9", // Latin-1
		"İSTANBUL ırmak":     "istanbul irmak",
		"Smørrebrød Œuvre":   "smorrebrod oeuvre",
		"Tiếng Việt đẹp":     "tieng viet dep",
		"ΟΔΌΣ":               "οδοσ",
		"ＡＢＣ１":               "abc1",
		"ｶﾞｲﾄﾞ":              "ガイド",
		"한국어":                "한국어",
		"किताब":              "किताब",
		"مُحَمَّد":           "محمد",
		"❤\ufe0f":            "❤",
		"l’été soft\u00adly": "l'ete softly",
	} {
		if got := search.Normalize(text); got != want {
			t.Errorf("Normalize(%q) = %q; want %q", text, got, want)
		}
	}
}

func TestPlainLinkStoresNoWords(t *testing.T) {
	l := &link.Link{Route: link.Route{Code: "AbC", URL: "https://example.test/A%20b"}}
	if words := search.StoredWords(l); words != "" {
		t.Errorf("the words are %q", words)
	}
}

func TestParseRefusesTooManyWords(t *testing.T) {
	noDomain := func(string) (int64, bool) { return 0, false }
	var words []string
	for i := range search.MaxWords {
		words = append(words, fmt.Sprint(i), fmt.Sprint(i))
	}
	text := strings.Join(words, " ")
	if query, err := search.Parse(text, noDomain); err != nil || len(query) != search.MaxWords {
		t.Errorf("got %d words and %v", len(query), err)
	}
	if _, err := search.Parse(text+" more", noDomain); err == nil || !strings.Contains(err.Error(), "101") {
		t.Errorf("one more word gives %v", err)
	}
}
