package link

import "unsafe"

// Compact returns the route for a cache to keep. Unless the target is long, that
// is a copy which is one object with its code and its target. A visit to a rare
// link mostly waits for memory, and then does so once less.
func (r *Route) Compact() *Route {
	// With a Route, each length fills one of the allocator's size classes.
	switch length := len(r.Code) + len(r.URL); {
	case length <= 64:
		return withText[[64]byte](r)
	case length <= 96:
		return withText[[96]byte](r)
	case length <= 128:
		return withText[[128]byte](r)
	case length <= 160:
		return withText[[160]byte](r)
	case length <= 192:
		return withText[[192]byte](r)
	case length <= 224:
		return withText[[224]byte](r)
	case length <= 256:
		return withText[[256]byte](r)
	case length <= 288:
		return withText[[288]byte](r)
	}
	return r
}

// withText takes an array of bytes that has room for the code and the target.
func withText[Text any](r *Route) *Route {
	whole := &struct {
		Route
		text Text
	}{Route: *r}
	room := unsafe.Slice((*byte)(unsafe.Pointer(&whole.text)), unsafe.Sizeof(whole.text))
	copy(room[copy(room, r.Code):], r.URL)
	text := unsafe.String(&room[0], len(room))
	whole.Code, whole.URL = text[:len(r.Code)], text[len(r.Code):][:len(r.URL)]
	return &whole.Route
}
