package visitor

import (
	"strconv"
	"strings"
)

// MaxLanguageBytes is how much of an Accept-Language header is read.
const MaxLanguageBytes = 512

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
	header = header[:min(len(header), MaxLanguageBytes)]

	var best string
	var bestWeight float64
	for entry := range strings.SplitSeq(header, ",") {
		tag, weight := parseLanguageEntry(entry)
		if weight > bestWeight && tag != "" && tag != "*" {
			best = tag
			bestWeight = weight
		}
		if bestWeight >= 1 {
			break // No valid weight is higher. A browser's header ends here after its first tag.
		}
	}
	return best
}

// PrimaryLanguage returns the primary subtag of a header's Language in lower case,
// such as "pt" for "pt-BR". It returns "" unless that has two or three letters. The
// result may alias header.
func PrimaryLanguage(header string) string {
	tag := Language(header)
	n := prefixLen(tag, isLetter)
	// Some apps send the name of a locale, such as "en_US".
	endsSubtag := n == len(tag) || tag[n] == '-' || tag[n] == '_'
	if n < 2 || n > 3 || !endsSubtag {
		return ""
	}
	return strings.ToLower(tag[:n])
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
