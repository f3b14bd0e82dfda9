package load

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// keysPerPart is how many idempotency keys share the first of their two parts.
const keysPerPart = 1000

// WithIdempotencyKeys returns the columns of count requests, which repeat the given ones in their order. Each has an
// Idempotency-Key that no other has, also among those of other calls. All must have the same request line.
func WithIdempotencyKeys(requests Column, count int) []Column {
	var (
		requestLine           string
		keyStart, keyEnd, end Column
	)
	for _, request := range requests.Parts {
		var rest string
		requestLine, rest, _ = strings.Cut(request, "\r\n")
		end.Parts = append(end.Parts, rest)
	}
	for i := range keysPerPart {
		keyEnd.Parts = append(keyEnd.Parts, fmt.Sprintf("-%09d\r\n", i)) // The key is as long as a UUID.
	}
	for i := range count {
		if i%keysPerPart == 0 {
			keyStart.Parts = append(keyStart.Parts, requestLine+"\r\nIdempotency-Key: "+rand.Text())
		}
		keyStart.Order = append(keyStart.Order, i/keysPerPart)
		keyEnd.Order = append(keyEnd.Order, i%keysPerPart)
		end.Order = append(end.Order, requests.Order[i%len(requests.Order)])
	}
	return []Column{keyStart, keyEnd, end}
}
