package redirect

import "unsafe"

// unsafeString returns b as a string without copying it. fasthttp reuses its
// buffers, so the string must be cloned if it is to outlive the request.
func unsafeString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// unsafeBytes returns s as bytes without copying it. They must not be modified.
func unsafeBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
