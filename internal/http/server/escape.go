package server

import (
	"bytes"
	"strings"

	"atajo/internal/core/link"
)

// escapeStrayPercents returns a replacement for the first bytes of a head, up to the end of its path, and how many
// bytes that replaces. In the replacement, each "%" that starts no escape is "%25". It returns nothing if the path has
// no "%", or is for the app handler.
//
// An imported code may be "100%", and a browser sends that as it is. The redirect handler reads both spellings alike,
// but net/http rejects the first.
func escapeStrayPercents(head []byte) (rewritten []byte, replaced int) {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	method, rest, _ := bytes.Cut(line, []byte(" "))
	end := bytes.IndexAny(rest, " ?")
	if end < 0 || !bytes.Contains(rest[:end], []byte("%")) {
		return nil, 0
	}
	path := string(rest[:end])
	if !strings.HasPrefix(path, "/") || link.Reserved(path[1:]) {
		return nil, 0
	}

	pathStart := len(method) + len(" ")
	rewritten = bytes.Clone(head[:pathStart])
	for i := range len(path) {
		rewritten = append(rewritten, path[i])
		if path[i] == '%' && !startsWithHexPair(path[i+1:]) {
			rewritten = append(rewritten, "25"...)
		}
	}
	return rewritten, pathStart + len(path)
}

func startsWithHexPair(text string) bool {
	return len(text) >= 2 && strings.Trim(text[:2], "0123456789abcdefABCDEF") == ""
}
