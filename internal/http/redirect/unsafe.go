package redirect

import "unsafe"

// unsafeString returns b as a string without copying it. The string is valid only until b's buffer is reused.
func unsafeString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
