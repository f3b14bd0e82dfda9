package visitor

import "testing"

func TestLanguageIsTheFirstTagWithTheHighestWeight(t *testing.T) {
	for header, want := range map[string]string{
		"":                                "",
		"*":                               "",
		"de;q=0":                          "",
		"de;q=much":                       "",
		",;,":                             "",
		"de-CH":                           "de-CH",
		"de,en":                           "de",
		"en-US,en;q=0.9,de;q=0.8":         "en-US",
		"en;q=0.5, de ; q=0.7 , fr;q=0.7": "de",
		"*, fr;q=0.1":                     "fr",
		"de,zz;q=0.1":                     "de", // An unknown tag does not spoil the header.
		"iw,en;q=0.5":                     "iw", // A deprecated tag is not rewritten.
	} {
		if got := Language(header); got != want {
			t.Errorf("Language(%q) = %q; want %q", header, got, want)
		}
	}
}

func TestPrimaryLanguageHasTwoOrThreeSmallLetters(t *testing.T) {
	for header, want := range map[string]string{
		"":                      "",
		"*":                     "",
		"pt-BR,pt;q=0.9":        "pt",
		"en;q=0.5, DE-ch":       "de",
		"fil":                   "fil",
		"zh-Hant-TW":            "zh",
		"en_US":                 "en",
		"x-klingon":             "",
		"english":               "",
		"de1":                   "",
		"en-US,en\xff;q=0.\x00": "en",
		"é":                     "",
	} {
		if got := PrimaryLanguage(header); got != want {
			t.Errorf("PrimaryLanguage(%q) = %q; want %q", header, got, want)
		}
	}
}
