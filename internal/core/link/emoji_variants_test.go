package link

import (
	"slices"
	"strings"
	"testing"
)

func TestEmojiVariantsLeadToTheStoredSpelling(t *testing.T) {
	// In these codes, "^" stands for U+FE0F.
	for _, stored := range []string{
		"❤^", "go☀", "⭐^", "🎉^", "1^\u20E3", "#^\u20E3", "1\u20E3", "❤^☀", "a❤b☀^c",
		"🏳^\u200D🌈", "🏳^\u200D⚧^", "🏳^\u200D⚧", "👁^\u200D🗨^", "⛹🏽\u200D♀^", "👩\u200D❤^\u200D💋\u200D👨",
		// These have too many emoji for every combination.
		"🎉🎉🎉🎉❤^☀", "❤^☀^✈^⭐🎉㊗^🕵^☝🏽🫩1^\u20E3", "❤^☀^✈^⭐^☕^🎉", "❤☀✈❄☂", "🎉^🎉^🎉^🎉^🎉^",
	} {
		bare := strings.ReplaceAll(stored, "^", "")
		stored = strings.ReplaceAll(stored, "^", "\uFE0F")
		for _, visited := range []string{bare, strings.Join(strings.Split(bare, ""), "\uFE0F") + "\uFE0F"} {
			variants := EmojiVariants(visited)
			if slices.Contains(variants, stored) == (visited == stored) || len(variants) > 20 {
				t.Errorf("%+q is stored, and %+q has the variants %+q", stored, visited, variants)
			}
		}
	}
	for _, code := range []string{"sale1", "café", "日本語", "🇪🇸", "❤\xff"} {
		if variants := EmojiVariants(code); variants != nil {
			t.Errorf("%+q has the variants %+q", code, variants)
		}
	}
}
