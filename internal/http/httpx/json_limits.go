package httpx

import (
	"net/http"

	"atajo/internal/core/errs"
)

// These limits are far above what any valid request needs.
const (
	maxJSONDepth = 32
	// maxJSONElements limits the elements of one array, and the members of one object.
	maxJSONElements = 2000
	// maxJSONObjects limits the objects in a whole body. A full batch in which every link has the most rules and
	// variants allowed has 121,001.
	maxJSONObjects = 150_000
)

// checkJSONLimits rejects JSON that would take far more memory to decode than its size suggests. In an array of rules,
// for example, the three bytes "{}," become a struct fifty times as large. It does not check the syntax, which the
// decoder does next.
//
// The check is a scan of the bytes, which allocates nothing, because no library can take its place. huma applies
// maxItems only after it has decoded the whole body. encoding/json limits nothing but the depth, to 10,000, and its
// Decoder.Token allocates for each value. The tokenizer of encoding/json/v2 would do, but needs GOEXPERIMENT=jsonv2.
func checkJSONLimits(data []byte) error {
	var (
		depth    int
		commas   [maxJSONDepth + 1]int // for each depth, the commas so far in the array or object that is open there
		objects  int
		inString bool
	)
	for i := 0; i < len(data); i++ {
		c := data[i]
		switch {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++ // The escaped byte may be a quote, which does not end the string.
			}
		case c == '{' || c == '[':
			depth++
			if depth > maxJSONDepth {
				return NewError(http.StatusBadRequest, "the body is nested more than %d deep", maxJSONDepth)
			}
			commas[depth] = 0
			if c == '{' {
				objects++
			}
		case c == '}' || c == ']':
			depth = max(0, depth-1)
		case c == ',':
			commas[depth]++
		}
		if commas[depth] >= maxJSONElements || objects > maxJSONObjects {
			return errs.Invalid("",
				"the body has a list of more than %d values, or too many in all; send less at once", maxJSONElements)
		}
	}
	return nil
}
