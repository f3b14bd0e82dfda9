package link

import (
	"slices"
	"strings"
	"testing"
)

func TestTrimPunctuationDropsOnlyWhatTextPutsAfterALink(t *testing.T) {
	for kind, tail := range map[string]string{
		"nothing":              "",
		"sentence punctuation": "/.,;:!?)]…—¡؟।",
		"CJK punctuation":      "。、，）」』】！～＞",
		"quotes":               `'"”’»›`,
		"Markdown":             "*_~`>|",
		"spaces":               " \u00A0\u3000\u2028",
		"controls":             "\x00\t\r\n\u0085",
		"invisible":            "\u200B\u200E\u2060\uFEFF\u00AD\u3164\uFE0F\U000E0041",
		"replacements":         "\uFFFC\uFFFD\xE3\x80",
	} {
		if got := TrimPunctuation(".a.b/c" + tail); got != ".a.b/c" {
			t.Errorf("%s: got %+q", kind, got)
		}
	}
	for _, code := range []string{"a+", "a1", "語", "e\u0301", "a🎉", "a↔", "👍🏽", "1\u20E3", "a€"} {
		if got := TrimPunctuation(code); got != code {
			t.Errorf("TrimPunctuation(%+q) = %+q", code, got)
		}
	}
}

func TestTrimmingsHaveBothEndsOfALongRun(t *testing.T) {
	if got, want := Trimmings("a_。)"), []string{"a_。)", "a_。", "a_", "a"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
	code := "a_" + strings.Repeat(".", 10_000)
	got := Trimmings(code)
	if len(got) != 2*maxTrimSteps || got[1] != code[:len(code)-1] || !slices.Contains(got, "a_") {
		t.Errorf("got %d steps: %.12q", len(got), got)
	}
}

func TestTrimBlanksKeepsTheRestOfAPathAsItWasWritten(t *testing.T) {
	for path, want := range map[string]string{
		"a%2Fb%E2%80%8B%20%0a": "a%2Fb",
		"a%20b.%zz\u3000":      "a%20b.%zz",
		"%E2%9D%A4%EF%B8%8F":   "%E2%9D%A4%EF%B8%8F",
		"%E9":                  "%E9",
		"%20":                  "",
	} {
		if got := TrimBlanks(path); got != want {
			t.Errorf("TrimBlanks(%q) = %q; want %q", path, got, want)
		}
	}
}
