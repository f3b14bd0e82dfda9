package visitor

import "testing"

func TestCountryCodeIsTwoLettersThatNameACountry(t *testing.T) {
	tests := map[string]string{
		"ES":    "ES",
		"mx":    "MX",
		"":      "",
		"E":     "",
		"ESP":   "",
		"XX":    "",
		"zz":    "",
		"T1":    "",
		"ñ":     "",
		"E\x00": "",
		"@[":    "", // the bytes on either side of A-Z
	}
	for header, want := range tests {
		if got := CountryCode(header); got != want {
			t.Errorf("CountryCode(%q) = %q, want %q", header, got, want)
		}
	}
}
