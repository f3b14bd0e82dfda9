package webhooks

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"atajo/internal/core/webhook"
)

// maxBodyBytes bounds a message, except for one with a single link that is larger.
const maxBodyBytes = 1_000_000

// payload is the body of a message.
type payload struct {
	Type      webhook.Event `json:"type"`
	Timestamp time.Time     `json:"timestamp"` // of the last item's event
	Test      bool          `json:"test,omitzero"`
	Data      any           `json:"data"`
}

// newMessage encodes a payload. itemIDs identify the events in it.
func newMessage(w *webhook.Webhook, p payload, itemIDs []string) (*webhook.Message, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(p); err != nil {
		return nil, err
	}
	// A restored database issues the same IDs again, but for events at other times.
	identity := p.Timestamp.AppendFormat([]byte(w.Secret+string(p.Type)), time.RFC3339Nano)
	for _, id := range itemIDs {
		identity = append(append(identity, ' '), id...)
	}
	hash := sha256.Sum256(identity)
	return &webhook.Message{
		ID:    "msg_" + hex.EncodeToString(hash[:16]),
		Event: p.Type,
		Items: len(itemIDs),
		Body:  bytes.TrimSpace(body.Bytes()),
	}, nil
}

// page is the result of one read of a stream.
type page struct {
	message *webhook.Message // nil if there is nothing to send
	next    webhook.Position
	more    bool // whether the stream may go on after next
	// count is the Position.Count that gives the same message again.
	count int
	// isOpen is true if the message could come out differently without that count.
	isOpen bool
	// coversRetry is true if the page has all that is left of the message that the webhook is retrying.
	coversRetry bool
}
