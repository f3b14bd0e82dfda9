package redirect

import "strconv"

// appendUnescaped appends path to dst with its percent escapes decoded. Like a
// browser, it keeps a "+", and a "%" that does not start a valid escape.
// url.PathUnescape would reject such a "%", and would allocate.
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
