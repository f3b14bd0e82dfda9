package dashboard

import (
	"cmp"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// countryName returns the English name for an ISO 3166 code. It returns any other text unchanged.
func countryName(code string) string {
	// Package display still has the former names of these countries.
	switch code {
	case "MK":
		return "North Macedonia"
	case "SZ":
		return "Eswatini"
	case "TR":
		return "Türkiye"
	}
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

// deviceName returns the noun for one of visitor.Devices, with its article.
func deviceName(device string) string {
	if device == "mobile" {
		return "a phone"
	}
	return "a " + device
}
