package dashboard

import (
	"cmp"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"

	"atajo/internal/http/httpx"
)

// languageName returns the English name for a language tag, or the tag itself if no name is known.
func languageName(tag string) string {
	parsed, err := language.Raw.Parse(tag)
	if err != nil {
		return tag
	}
	return cmp.Or(display.English.Tags().Name(parsed), tag)
}

// countryCode returns the ISO 3166 code of the country with an English name. It returns any other text unchanged.
func countryCode(name string) string {
	return findTwoLetterCode(name, func(code string) (string, bool) {
		code = strings.ToUpper(code)
		region, err := language.ParseRegion(code)
		isCurrent := err == nil && region.Canonicalize() == region // "DD" and "UK" have the names of "DE" and "GB".
		return code, isCurrent && strings.EqualFold(httpx.CountryName(code), name)
	})
}

// languageCode returns the ISO 639-1 code of the language with an English name. It returns any other text unchanged.
func languageCode(name string) string {
	return findTwoLetterCode(name, func(code string) (string, bool) {
		tag, err := language.Deprecated.Parse(code)
		isCurrent := err == nil && tag.String() == code // "iw" has the name of "he".
		return code, isCurrent && strings.EqualFold(languageName(code), name)
	})
}

// findTwoLetterCode tries the codes from "aa" to "zz", and returns the first result that matches, or else fallback.
func findTwoLetterCode(fallback string, try func(code string) (result string, matches bool)) string {
	for first := 'a'; first <= 'z'; first++ {
		for second := 'a'; second <= 'z'; second++ {
			if result, matches := try(string([]rune{first, second})); matches {
				return result
			}
		}
	}
	return fallback
}

// deviceName returns the noun for one of visitor.Devices, with its article.
func deviceName(device string) string {
	if device == "mobile" {
		return "a phone"
	}
	return "a " + device
}
