package redis

import (
	"encoding/binary"
	"encoding/json"
	"strings"
	"time"

	"atajo/internal/core/link"
)

// valueFormat is part of each key. It must change whenever the encoding or the
// fields of link.VersionedRoute do, so that nodes of different releases never read
// each other's values.
const valueFormat = "8"

// A value begins with these numbers, each as a varint. The code, the URL and the
// options in JSON follow. The epoch is left out, because the key has it.
const (
	fieldSeq = iota
	fieldNonce
	fieldID
	fieldDomain
	fieldOwner
	fieldExpirySeconds
	fieldExpiryNanoseconds
	fieldKind
	fieldDisabled
	fieldLocked
	fieldDeleted
	fieldCodeLength
	fieldURLLength
	fieldOptionsLength
	fieldCount
)

// encodeValue returns the form in which Redis stores a link.
func encodeValue(value link.VersionedRoute) ([]byte, error) {
	route := value.Route
	var options []byte
	if route.Options != nil {
		var err error
		if options, err = json.Marshal(route.Options); err != nil {
			return nil, err
		}
	}
	header := [fieldCount]int64{
		fieldSeq:               value.Seq,
		fieldNonce:             value.Nonce,
		fieldID:                route.ID,
		fieldDomain:            route.Domain,
		fieldOwner:             route.Owner,
		fieldExpirySeconds:     route.ExpiresAt.Unix(),
		fieldExpiryNanoseconds: int64(route.ExpiresAt.Nanosecond()),
		fieldKind:              int64(route.Kind),
		fieldDisabled:          oneIf(route.Disabled),
		fieldLocked:            oneIf(route.Locked),
		fieldDeleted:           oneIf(route.Deleted),
		fieldCodeLength:        int64(len(route.Code)),
		fieldURLLength:         int64(len(route.URL)),
		fieldOptionsLength:     int64(len(options)),
	}

	encoded := make([]byte, 0, fieldCount*binary.MaxVarintLen64+len(route.Code)+len(route.URL)+len(options))
	for _, number := range header {
		encoded = binary.AppendVarint(encoded, number)
	}
	encoded = append(encoded, route.Code...)
	encoded = append(encoded, route.URL...)
	return append(encoded, options...), nil
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// decodeValue reverses encodeValue. The result's Route is nil if the value is empty
// or damaged.
func decodeValue(epoch, encoded string) link.VersionedRoute {
	header, text, ok := decodeHeader(encoded)
	if !ok {
		return link.VersionedRoute{}
	}
	codeEnd := header[fieldCodeLength]
	urlEnd := codeEnd + header[fieldURLLength]
	route := &link.Route{
		ID:        header[fieldID],
		Domain:    header[fieldDomain],
		Owner:     header[fieldOwner],
		Code:      text[:codeEnd],
		URL:       text[codeEnd:urlEnd],
		ExpiresAt: time.Unix(header[fieldExpirySeconds], header[fieldExpiryNanoseconds]).UTC(),
		Kind:      link.Kind(header[fieldKind]),
		Disabled:  header[fieldDisabled] != 0,
		Locked:    header[fieldLocked] != 0,
		Deleted:   header[fieldDeleted] != 0,
	}
	if options := text[urlEnd:]; options != "" {
		if err := json.Unmarshal([]byte(options), &route.Options); err != nil {
			return link.VersionedRoute{}
		}
		// A cached route must not keep the JSON in memory, since its size does not count that.
		route.Code = strings.Clone(route.Code)
		route.URL = strings.Clone(route.URL)
	}
	version := link.Version{Epoch: epoch, Seq: header[fieldSeq], Nonce: header[fieldNonce]}
	return link.VersionedRoute{Route: route, Version: version}
}

// decodeHeader splits a value into its numbers and the text that follows them. ok
// reports whether the lengths in the header add up to that of the text.
func decodeHeader(encoded string) (header [fieldCount]int64, text string, ok bool) {
	text = encoded
	for i := range header {
		number, size := binary.Varint([]byte(text[:min(len(text), binary.MaxVarintLen64)]))
		if size <= 0 {
			return header, "", false
		}
		header[i] = number
		text = text[size:]
	}

	remaining := int64(len(text))
	for _, length := range header[fieldCodeLength:] {
		if length < 0 || length > remaining {
			return header, "", false
		}
		remaining -= length
	}
	return header, text, remaining == 0
}
