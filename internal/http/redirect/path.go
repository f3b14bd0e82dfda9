package redirect

import (
	"strconv"
	"unsafe"
)

// view returns b as a string without copying. fasthttp reuses its buffers, so
// the string must be cloned if it is to outlive the request.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// bytesOf returns s as bytes without copying, for a callee that only reads them.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// appendUnescaped decodes percent escapes. Like a browser, it leaves alone a
// "%" that starts none, and a "+".
func appendUnescaped(dst []byte, path string) []byte {
	for i := 0; i < len(path); i++ {
		c := path[i]
		if c == '%' && i+2 < len(path) {
			if decoded, err := strconv.ParseUint(path[i+1:i+3], 16, 8); err == nil {
				c = byte(decoded)
				i += 2
			}
		}
		dst = append(dst, c)
	}
	return dst
}
