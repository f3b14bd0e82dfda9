package server

import (
	"encoding/binary"
	"math/bits"
	"net/http"
	"strings"
	"unsafe"

	"golang.org/x/net/http/httpguts"
)

// head is the request line and the framing of a request that the fast path can take.
type head struct {
	method string
	uri    string
	host   string
	close  bool // the client does not want the connection kept open
	length int  // in bytes, with the empty line that ends the head
}

// parseHead parses the request at the front of input, and calls onField for each header field but Host and Connection.
// The strings point into input.
//
// It takes only a complete GET or HEAD in the strictest form of HTTP/1.1 or 1.0, with nothing that could give it a
// body. For anything else, valid or not, it returns false, and net/http decides. It must never accept bytes that
// net/http would read differently, because a proxy in front may be fooled by that: see FuzzFastPath.
func parseHead(input string, onField func(name, value string)) (h head, ok bool) {
	line, rest, ok := cutLine(input)
	if !ok {
		return h, false
	}
	isHTTP11, ok := h.parseRequestLine(line)
	if !ok {
		return h, false
	}
	h.close = !isHTTP11

	hasHost := false
	for range maxHeaderFields {
		line, rest, ok = cutLine(rest)
		if !ok {
			return h, false
		}
		if line == "" {
			h.length = len(input) - len(rest)
			return h, hasHost || !isHTTP11
		}
		name, value, ok := cutField(line)
		if !ok {
			return h, false
		}

		switch {
		case equalFold(name, "Host"):
			if hasHost || !httpguts.ValidHostHeader(value) {
				return h, false
			}
			hasHost = true
			h.host = value
		case equalFold(name, "Connection"):
			if equalFold(value, "close") {
				h.close = true
			} else if !isHTTP11 || !equalFold(value, "keep-alive") {
				return h, false
			}
		case equalFold(name, "Content-Length"), equalFold(name, "Transfer-Encoding"), equalFold(name, "Expect"):
			return h, false
		default:
			onField(name, value)
		}
	}
	return h, false
}

// parseRequestLine sets the method and the URI, which must be a path.
func (h *head) parseRequestLine(line string) (isHTTP11, ok bool) {
	method, rest, _ := strings.Cut(line, " ")
	uri, protocol, _ := strings.Cut(rest, " ")
	h.method = method
	h.uri = uri
	isHTTP11 = protocol == "HTTP/1.1"
	return isHTTP11, (method == http.MethodGet || method == http.MethodHead) &&
		strings.HasPrefix(uri, "/") &&
		(isHTTP11 || protocol == "HTTP/1.0")
}

// cutField splits a header line into its name and its value, without the spaces around that.
func cutField(line string) (name, value string, ok bool) {
	colon := 0
	for colon < len(line) && httpguts.IsTokenRune(rune(line[colon])) {
		colon++
	}
	if colon == 0 || colon == len(line) || line[colon] != ':' {
		return "", "", false
	}
	value = line[colon+1:]
	for value != "" && value[0] == ' ' {
		value = value[1:]
	}
	for value != "" && value[len(value)-1] == ' ' {
		value = value[:len(value)-1]
	}
	return line[:colon], value, true
}

// cutLine returns the first line of input. It fails unless the first control character, tabs included, is the start of
// a CRLF.
func cutLine(input string) (line, rest string, ok bool) {
	end := indexControl(input)
	rest, ok = strings.CutPrefix(input[end:], "\r\n")
	return input[:end], rest, ok
}

// indexControl returns the index of the first ASCII control character in text, or its length if there is none. Every
// byte of a visit passes through here, so it tests eight at a time.
func indexControl(text string) int {
	const (
		ones     = 0x0101010101010101
		highBits = 0x8080808080808080
		del      = 0x7f
	)
	data := unsafe.Slice(unsafe.StringData(text), len(text))
	i := 0
	for ; i+8 <= len(data); i += 8 {
		word := binary.LittleEndian.Uint64(data[i:])
		// Subtracting n from each byte sets the high bit of one that was below n. A borrow can also set it in later
		// bytes, but never in an earlier one, so the lowest bit that is set is right.
		belowSpace := (word - ones*' ') &^ word
		delAsZero := word ^ ones*del
		isDel := (delAsZero - ones) &^ delAsZero
		if found := (belowSpace | isDel) & highBits; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && data[i] >= ' ' && data[i] != del {
		i++
	}
	return i
}

// equalFold compares with a word in ASCII. Checking the length first is faster, and also keeps a letter such as the
// Kelvin sign from matching.
func equalFold(text, word string) bool {
	return len(text) == len(word) && (text == word || strings.EqualFold(text, word))
}

// findHeadEnd returns the length of the head at the front of input, or -1 if its end has not arrived. A head ends with
// the first empty line, and as in net/http a line may end with a bare LF. The first scanned bytes are known to hold no
// end.
func findHeadEnd(input string, scanned int) int {
	position := max(0, scanned-len("\n\r"))
	for {
		newline := strings.IndexByte(input[position:], '\n')
		if newline < 0 {
			return -1
		}
		position += newline + 1
		rest := input[position:]
		switch {
		case strings.HasPrefix(rest, "\n"):
			return position + len("\n")
		case strings.HasPrefix(rest, "\r\n"):
			return position + len("\r\n")
		}
	}
}
