package dashboard

import (
	"cmp"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// This file uses only display.English, which lets the linker drop the names in all other languages.

// countryName returns the English name for an ISO 3166 code. It returns any other text unchanged.
func countryName(code string) string {
	region, err := language.ParseRegion(code)
	if err != nil || !region.IsCountry() {
		return code
	}
	return cmp.Or(display.English.Regions().Name(region), code)
}

// languageName returns the English name for a language tag, or the tag itself if no name is known.
func languageName(tag string) string {
	parsed, err := language.Raw.Parse(tag)
	if err != nil {
		return tag
	}
	return cmp.Or(display.English.Tags().Name(parsed), tag)
}
