package code

import "crypto/rand"

// Random returns a code whose characters are all drawn evenly and apart.
func Random(length int) string {
	const even = 256 / base * base // the bytes that favour no character
	code, draws := make([]byte, 0, length), make([]byte, 2*length)
	for len(code) < length {
		_, _ = rand.Read(draws) // never fails
		for _, b := range draws {
			if uint64(b) < even && len(code) < length {
				code = append(code, alphabet[uint64(b)%base])
			}
		}
	}
	return string(code)
}
