package link

import (
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func TestSpellingsOfAnAliasShareOneKey(t *testing.T) {
	for key, spellings := range map[string][]string{
		"docs/a-z": {"Docs/A-Z"},
		"café":     {"CAFÉ", "cafe\u0301", "CAFE\u0301"},
		"strasse":  {"Straße", "STRAẞE"},
		"οδοσ":     {"ΟΔΟΣ", "οδος"},
		"k":        {"\u212A"},
		"i\u0307":  {"İ"},
		"ı":        {},
		"\u03ACι":  {"\u1FB4", "α\u0345\u0301"},
		"\u13A0":   {"\uAB70"},
		"한":        {"\u1112\u1161\u11AB"},
		"ａ":        {"Ａ"},
		"a\xFF":    {"A\xFF"},
	} {
		for _, spelling := range append(spellings, key) {
			if got := Fold(spelling); got != key {
				t.Errorf("Fold(%+q) = %+q, want %+q", spelling, got, key)
			}
		}
	}
}

func TestEveryCasedLetterFoldsLikeItsOtherCases(t *testing.T) {
	for r := range rune(unicode.MaxRune) {
		other := unicode.SimpleFold(r)
		if other == r {
			continue
		}
		key := Fold(string(r))
		otherKey := Fold(string(other))
		if otherKey != key || Fold(key) != key {
			t.Errorf("%U folds to %+q, %U to %+q, and the key to %+q", r, key, other, otherKey, Fold(key))
		}
	}
}

func TestFoldIsIdempotentAndIgnoresNormalForm(t *testing.T) {
	runes := rapid.RuneFrom([]rune("aZ/ß\u0301\u0307\u0323\u0345"), unicode.Latin, unicode.Greek, unicode.Mn, unicode.L)
	rapid.Check(t, func(t *rapid.T) {
		code := rapid.StringOf(runes).Draw(t, "code")
		key := Fold(code)
		for _, same := range []string{
			Fold(key),
			Fold(norm.NFD.String(code)),
			Fold(norm.NFC.String(code)),
			norm.NFC.String(key),
		} {
			if same != key {
				t.Fatalf("got both %+q and %+q", key, same)
			}
		}
		if got := string(AppendFold([]byte("X"), code)); got != "X"+key {
			t.Fatalf("AppendFold gave %+q, want X and %+q", got, key)
		}
	})
}

func TestVisitToAnASCIICodeAllocatesNothing(t *testing.T) {
	var key string
	allocs := testing.AllocsPerRun(10, func() {
		var buf [32]byte
		if !Reserved("docs/setup") && string(AppendFold(buf[:0], "Docs/Setup")) == "docs/setup" {
			key = Fold(TrimPunctuation("docs/setup)."))
		}
	})
	if allocs != 0 || key != "docs/setup" {
		t.Errorf("got %q with %v allocations", key, allocs)
	}
}
