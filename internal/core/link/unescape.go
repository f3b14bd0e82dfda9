package link

import "strconv"

// AppendUnescaped appends path to dst with its percent escapes decoded. Like a
// browser, it keeps a "+", and a "%" that does not start a valid escape.
// url.PathUnescape would reject such a "%", and would allocate.
func AppendUnescaped(dst []byte, path string) []byte {
	for i := 0; i < len(path); i++ {
		c := path[i]
		if c == '%' {
			if decoded, ok := EscapedByte(path[i:]); ok {
				c = decoded
				i += len("00")
			}
		}
		dst = append(dst, c)
	}
	return dst
}

// EscapedByte returns the byte for which the percent escape at the start of s stands, if there is one.
func EscapedByte(s string) (c byte, ok bool) {
	if len(s) < len("%00") || s[0] != '%' {
		return 0, false
	}
	decoded, err := strconv.ParseUint(s[1:len("%00")], 16, 8)
	return byte(decoded), err == nil
}

// EscapedLength returns how many bytes at the start of a percent-encoded path stand for a number of decoded bytes.
func EscapedLength(path string, decodedLength int) (length int) {
	for range decodedLength {
		if _, isEscape := EscapedByte(path[length:]); isEscape {
			length += len("%00")
		} else {
			length++
		}
	}
	return length
}

func unescape(path string) string { return string(AppendUnescaped(nil, path)) }
