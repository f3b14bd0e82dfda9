package visitor

import (
	"strconv"
	"strings"
)

// maxLanguageBytes is how much of an Accept-Language header is read.
const maxLanguageBytes = 512

// Language returns the language tag with the highest weight in an Accept-Language
// header, spelled as the client sent it. Of several with that weight it returns
// the first. It ignores "*" and any tag whose weight is zero or malformed, and
// returns "" if no tag is left. The result aliases header.
//
// This runs during a redirect, and does not allocate for a well-formed header.
// ParseAcceptLanguage in golang.org/x/text/language takes over ten times as long,
// with 15 allocations for a typical header and hundreds for a hostile one. It would
// also change which rules match: it rejects a whole header for one tag that it does
// not know, rewrites tags such as "iw" to "he", and turns "*" into "mul".
func Language(header string) string {
	header = header[:min(len(header), maxLanguageBytes)]

	var best string
	var bestWeight float64
	for entry := range strings.SplitSeq(header, ",") {
		tag, weight := parseLanguageEntry(entry)
		if weight > bestWeight && tag != "" && tag != "*" {
			best = tag
			bestWeight = weight
		}
	}
	return best
}

// parseLanguageEntry parses an entry such as "de;q=0.8". The weight is 1 if it is
// missing, and 0 if it is not a number.
func parseLanguageEntry(entry string) (tag string, weight float64) {
	tag, parameter, _ := strings.Cut(entry, ";")
	weight = 1
	if _, value, ok := strings.Cut(parameter, "="); ok {
		weight, _ = strconv.ParseFloat(strings.TrimSpace(value), 64)
	}
	return strings.TrimSpace(tag), weight
}
