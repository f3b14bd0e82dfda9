package visitor

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '-' || c == '_' }

// span returns how many of the first bytes of s are ok.
func span(s string, ok func(byte) bool) int {
	n := 0
	for n < len(s) && ok(s[n]) {
		n++
	}
	return n
}

func all(s string, ok func(byte) bool) bool { return span(s, ok) == len(s) }

// lowerASCII differs from strings.ToLower in that every byte keeps its offset.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if isLetter(c) {
			lower[i] = c | 0x20
		}
	}
	return string(lower)
}
