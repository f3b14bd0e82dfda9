package visitor

import (
	"strconv"
	"strings"
)

// Language returns the tag that an Accept-Language header prefers most, or "".
func Language(header string) (best string) {
	const maxBytes = 512
	highest := 0.0
	for entry := range strings.SplitSeq(header[:min(len(header), maxBytes)], ",") {
		tag, parameter, _ := strings.Cut(entry, ";")
		weight := 1.0
		if _, value, ok := strings.Cut(parameter, "="); ok {
			weight, _ = strconv.ParseFloat(strings.TrimSpace(value), 64)
		}
		if tag = strings.TrimSpace(tag); weight > highest && tag != "" && tag != "*" {
			best, highest = tag, weight
		}
	}
	return best
}
