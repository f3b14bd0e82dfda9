package httpx

import (
	"net/http"

	"atajo/internal/core/errs"
)

// Decoded, "{}," takes fifty times its size. These bounds are far above any
// valid request, and keep a small body from taking much memory.
const (
	maxDepth      = 32
	maxListLength = 2000
	maxObjects    = 150_000 // a full batch in which each link has all its rules and sides has 121,001
)

// checkShape refuses JSON that would be costly to decode. It leaves all else,
// syntax included, to the decoder.
func checkShape(data []byte) error {
	var (
		commas         [maxDepth + 1]int
		depth, objects int
		quoted         bool
	)
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			if depth++; depth > maxDepth {
				return NewError(http.StatusBadRequest, "the body is nested more than %d deep", maxDepth)
			}
			if commas[depth] = 0; c == '{' {
				objects++
			}
		case c == '}' || c == ']':
			depth = max(0, depth-1)
		case c == ',':
			commas[depth]++
		}
		if commas[depth] >= maxListLength || objects > maxObjects {
			return errs.Invalid("", "the body has a list of more than %d values, or too many in all; send less at once", maxListLength)
		}
	}
	return nil
}
