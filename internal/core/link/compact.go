package link

import "unsafe"

// Compact returns an equal route whose memory layout suits a cache. The result is
// a copy that shares one allocation with its Code and URL. If those are too long
// for that, the result is r itself.
//
// A visit to a rarely used link spends most of its time on CPU cache misses.
// Having the strings next to the struct saves one of them.
func (r *Route) Compact() *Route {
	// Together with a Route, each of these arrays fills one of the allocator's
	// size classes.
	length := len(r.Code) + len(r.URL)
	switch {
	case length <= 64:
		return copyWithInlineStrings[[64]byte](r)
	case length <= 96:
		return copyWithInlineStrings[[96]byte](r)
	case length <= 128:
		return copyWithInlineStrings[[128]byte](r)
	case length <= 160:
		return copyWithInlineStrings[[160]byte](r)
	case length <= 192:
		return copyWithInlineStrings[[192]byte](r)
	case length <= 224:
		return copyWithInlineStrings[[224]byte](r)
	case length <= 256:
		return copyWithInlineStrings[[256]byte](r)
	case length <= 288:
		return copyWithInlineStrings[[288]byte](r)
	}
	return r
}

// copyWithInlineStrings allocates a copy of r with a Buffer behind it, and points
// the copy's Code and URL into that buffer. Buffer must be a byte array with room
// for both. It is a type parameter because Go has no generic array lengths.
func copyWithInlineStrings[Buffer any](r *Route) *Route {
	combined := &struct {
		route  Route
		buffer Buffer
	}{route: *r}

	buffer := unsafe.Slice((*byte)(unsafe.Pointer(&combined.buffer)), unsafe.Sizeof(combined.buffer))
	codeEnd := copy(buffer, r.Code)
	urlEnd := codeEnd + copy(buffer[codeEnd:], r.URL)

	// The buffer is never written again, so strings may point into it.
	text := unsafe.String(&buffer[0], len(buffer))
	combined.route.Code = text[:codeEnd]
	combined.route.URL = text[codeEnd:urlEnd]
	return &combined.route
}
