package idempotency

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
)

// Answer is the response to a KeyedRequest.
type Answer struct {
	Status int
	ETag   string // may be empty
	Body   []byte // JSON, as encoding/json writes it
	// NeedsRead is true if Body holds what only a principal who may read links gets to see.
	NeedsRead bool
	// Replayed is true if the answer is that of an earlier request.
	Replayed bool
}

// answerCodec encodes an Answer as its status in two bytes, a byte for NeedsRead, the ETag, a line feed and the body.
//
// Most of a body is the same for every link. Each such phrase is replaced by a control character, which JSON cannot
// contain. A general compressor would save as much only with a dictionary, whose set-up costs more than a create.
type answerCodec struct {
	shorten, expand *strings.Replacer
}

// answerHeadBytes is the length of what precedes the ETag.
const answerHeadBytes = 3

func newAnswerCodec() *answerCodec {
	// The pairs are part of the stored form: add to them, but change none. A phrase that no longer occurs does no harm.
	pairs := []string{
		"\x00", `{"link":{"code":"`,
		"\x01", `","shortUrl":"http`,
		"\x02", `","url":"http`,
		"\x03", `","title":"","tags":[],"domain":"`,
		"\x04", `","owner":"`,
		"\x05", `","createdAt":"`,
		"\x06", `,"expiresAt":null`,
		"\x07", `,"disabled":false,"status":"active","clicks":0`,
		"\x08", `,"createdBy":"`,
		"\x0b", `","updatedAt":"`,
		"\x0c", `","version":1`,
		"\x0e", `,"importedClicks":0,"botClicks":0,"firstClickedAt":null,"lastClickedAt":null`,
		"\x0f", `,"startsAt":null,"maxClicks":null,"clicksLeft":null,"expiredUrl":null`,
		"\x10", `,"hasPassword":false`,
		"\x11", `,"private":false`,
		"\x12", `,"forwardQuery":false`,
		"\x13", `,"confirm":false`,
		"\x14", `,"utm":null,"rules":[],"split":[],"locked":false`,
		"\x15", `,"externalId":null`,
		"\x16", `,"deleteAt":null`,
		"\x17", `,"forwardPath":false,"redirectStatus":302`,
	}
	reversed := make([]string, 0, len(pairs))
	for i := 0; i < len(pairs); i += 2 {
		reversed = append(reversed, pairs[i+1], pairs[i])
	}
	return &answerCodec{shorten: strings.NewReplacer(reversed...), expand: strings.NewReplacer(pairs...)}
}

func (c *answerCodec) encode(answer Answer) []byte {
	head := make([]byte, answerHeadBytes, len(answer.Body)/2+answerHeadBytes)
	binary.BigEndian.PutUint16(head, uint16(answer.Status))
	if answer.NeedsRead {
		head[2] = 1
	}
	encoded := bytes.NewBuffer(head)
	encoded.WriteString(answer.ETag)
	encoded.WriteByte('\n')
	_, _ = c.shorten.WriteString(encoded, string(answer.Body)) // A bytes.Buffer returns no errors.
	return encoded.Bytes()
}

func (c *answerCodec) decode(encoded []byte) (Answer, error) {
	if len(encoded) < answerHeadBytes {
		return Answer{}, errors.New("read a stored answer: it is cut short")
	}
	etag, body, _ := strings.Cut(string(encoded[answerHeadBytes:]), "\n")
	return Answer{
		Status:    int(binary.BigEndian.Uint16(encoded)),
		NeedsRead: encoded[2] == 1,
		ETag:      etag,
		Body:      []byte(c.expand.Replace(body)),
	}, nil
}
