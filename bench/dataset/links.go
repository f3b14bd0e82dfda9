package dataset

import (
	"math"
	"math/rand/v2"
)

// AbsentText occurs in no generated link.
const AbsentText = "no-link-has-this"

// The log-normal distribution of the lengths of URLs, in bytes.
const (
	medianURLLength = 100
	urlLengthSigma  = 0.6
	maxURLLength    = 2000
)

// Link holds the fields of the API's link object that the benchmark uses.
type Link struct {
	Code   string `json:"code,omitempty"`
	URL    string `json:"url"`
	Clicks int64  `json:"clicks,omitempty"`
	Rules  []Rule `json:"rules,omitempty"`
}

// Rule is one of a link's redirect rules, in the form that the API accepts.
type Rule struct {
	If  map[string][]string `json:"if"`
	URL string              `json:"url"`
}

// RandomLinks returns n links that have a URL and no code yet.
func RandomLinks(rng *rand.Rand, n int) []Link {
	links := make([]Link, n)
	for i := range links {
		links[i].URL = RandomURL(rng)
	}
	return links
}

// RandomURL returns a URL whose length is log-normal, as on the web: the median is 100 bytes, and about one URL in
// thirty is over 300. The path grows up to the median length, and campaign parameters make up the rest if they fit.
func RandomURL(rng *rand.Rand) string {
	const campaignQuery = "?utm_source=newsletter&utm_medium=email&utm_campaign="
	length := min(int(medianURLLength*math.Exp(urlLengthSigma*rng.NormFloat64())), maxURLLength)

	url := "https://" + RandomWord(rng, 8) + ".example/" + RandomWord(rng, 6)
	for len(url) < min(length, medianURLLength) {
		url += "/" + RandomWord(rng, 3+rng.IntN(6))
	}

	remaining := length - len(url)
	switch {
	case remaining > len(campaignQuery):
		return url + campaignQuery + RandomWord(rng, remaining-len(campaignQuery))
	case remaining > 0:
		return url + RandomWord(rng, remaining)
	default:
		return url
	}
}

// RandomWord returns a string of random lower-case ASCII letters.
func RandomWord(rng *rand.Rand, length int) string {
	word := make([]byte, length)
	for i := range word {
		word[i] = 'a' + byte(rng.IntN(26))
	}
	return string(word)
}
