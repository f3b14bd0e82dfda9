package httpx

import (
	"cmp"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// CountryName returns the English name for an ISO 3166 code. It returns any other text unchanged.
func CountryName(code string) string {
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
