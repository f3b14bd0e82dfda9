package code

import "crypto/rand"

// Random returns a base62 code whose characters are drawn uniformly and
// independently from a cryptographically secure source.
func Random(length int) string {
	// 256 is not a multiple of 62, so taking every byte modulo 62 would favour the
	// first few characters. Bytes from this limit upwards are discarded instead.
	const unbiasedLimit = 256 / base * base

	code := make([]byte, 0, length)
	random := make([]byte, 2*length)
	for len(code) < length {
		_, _ = rand.Read(random) // crypto/rand.Read never fails.
		for _, b := range random {
			if uint64(b) < unbiasedLimit && len(code) < length {
				code = append(code, alphabet[uint64(b)%base])
			}
		}
	}
	return string(code)
}
