package shlink

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/errs"
)

// listParam reads a list, which may be sent as name=, or in PHP's notations name[]= and name[0]=. It trims the values,
// and leaves out the empty ones.
func listParam(query url.Values, name string) []string {
	var list []string
	for _, key := range sortedKeys(query) {
		keyWithoutIndex, _, _ := strings.Cut(key, "[")
		if keyWithoutIndex != name {
			continue
		}
		for _, value := range query[key] {
			if value = strings.TrimSpace(value); value != "" {
				list = append(list, value)
			}
		}
	}
	return list
}

// sortedKeys returns the names of parameters, the shorter ones first, so that tags[2] precedes tags[10].
func sortedKeys(query url.Values) []string {
	return slices.SortedFunc(maps.Keys(query), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}

// timeParam reads a time. It returns the zero time if the parameter is absent or empty.
func timeParam(query url.Values, name string) (time.Time, error) {
	text := query.Get(name)
	if text == "" {
		return time.Time{}, nil
	}
	// If the client did not escape the "+" of a zone offset, it arrives as a space.
	t, err := parseTime(strings.ReplaceAll(text, " ", "+"))
	if err != nil {
		return time.Time{}, errs.Invalid(name, "%.80q is not a time; write it as 2027-03-01T12:00:00Z", text)
	}
	return t, nil
}

// boolParam reads a boolean. It returns false if the parameter is absent or empty.
func boolParam(query url.Values, name string) (bool, error) { return parseBool(name, query.Get(name)) }

func parseBool(name, text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "1", "on":
		return true, nil
	case "false", "0", "off", "":
		return false, nil
	default:
		return false, errs.Invalid(name, "%.80q is neither true nor false", text)
	}
}
