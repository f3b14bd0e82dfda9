package link

import (
	"strings"
	"testing"
)

const flagOfScotland = "🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F"

func TestAliasMayUseAnyScriptAndEmoji(t *testing.T) {
	for _, alias := range []string{
		// ASCII:
		"a", "Spring-Sale_2027", "v1.2~rc", ".hidden", "docs/setup/linux", "--",
		// Near misses of reserved paths:
		"admin", "login", "apis", "docs/api", "robots.txt/old",
		// Other scripts, with their combining marks and variation selectors:
		"café", "cafe\u0301", "Straße", "ссылка", "二〇二七", "コーヒー", "한글", "שָׁלוֹם", "٢٠٢٧", "፲፪",
		"हिन्दी", "น้ำแข็ง", "葛\U000E0100",
		// Scripts that are spelled with joiners:
		"می\u200Cخواهم", "ශ්\u200Dරී", "র\u200D্যাব", "അവന്\u200D",
		// Emoji:
		"🎉", "sale🎉", "❤\uFE0F", "☺\uFE0E", "👍🏽", "🇵🇪", "1\uFE0F\u20E3", "1\u20E3", "ℹ\uFE0F", flagOfScotland,
		"👨\u200D👩\u200D👧", "👩🏽\u200D💻", "🏳\uFE0F\u200D🌈", "🏴\u200D☠\uFE0F", "\U0001FAE9",
		// The longest aliases:
		strings.Repeat("a", MaxAliasLength), strings.Repeat("🎉", MaxAliasLength),
	} {
		if err := CheckAlias(alias); err != nil {
			t.Errorf("CheckAlias(%+q) = %v", alias, err)
		}
	}
}

func TestErrorForAnInvalidAliasNamesTheCause(t *testing.T) {
	for hint, aliases := range map[string][]string{
		"is empty":       {""},
		"129 characters": {strings.Repeat("é", MaxAliasLength+1)},
		"UTF-8":          {"caf\xE9"},
		"has a /":        {"/", "/a", "a/", "a//b"},
		"has a dot":      {".", "..", "a.", "a./b", "a/../b"},
		"reserved": {
			"api", "API/links", "reſt", "-", "-/ready", ".well-known/x", "Robots.txt", "favicon.ico", "yourls-api.php",
		},
		"U+0020": {"a b", " a"},
		"U+0023": {"a#b", "#\uFE0F\u20E3"},
		"U+0301": {"\u0301", "a/\u0301", "-\u0301"},
		"U+200C": {"a\u200Cb", "می\u200C", "می\u200C\u200Cخ"},
		"U+200D": {"\u200D", "a\u200Db", "🎉\u200D", "🎉\u200Da", "\u200D🎉"},
		"U+FE0F": {"\uFE0F", "a\uFE0F", "1\uFE0F", "❤\uFE0F\uFE0F"},
		"U+E0067": {
			"a\U000E0067",
			strings.TrimSuffix(flagOfScotland, "\U000E007F"),
			strings.Replace(flagOfScotland, "🏴", "🎉", 1),
		},
		"cannot hold": {
			"a?b", "a%20b", "a+b", `a\b`, "a:b", "wow!", "a\n", "a\x00", "€", "½", "a\u20E3", "\uFFFD",
			"\u3164", "\u115F\u1160", "\u2800", "a\u200B", "a\u00AD", "a\u034F", "\uFEFFa",
			"a\u202Eb", "a\u2066b", "a\u200F", "م\u061C",
		},
	} {
		for _, alias := range aliases {
			t.Run(excerpt(alias), func(t *testing.T) { checkInvalid(t, CheckAlias(alias), "alias", hint) })
		}
	}
}
