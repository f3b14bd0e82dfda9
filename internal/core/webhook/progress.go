package webhook

import "time"

// Stream names a source of events. Each has an order, and a webhook has a Position in each one that it follows.
type Stream string

// The streams. The values are stored.
const (
	LinkStream       Stream = "links" // the audit log
	FirstClickStream Stream = "firstClicks"
	ClickStream      Stream = "clicks"
)

// Stream returns the source of an event.
func (e Event) Stream() Stream {
	switch e {
	case LinkFirstClicked:
		return FirstClickStream
	case LinkClicked:
		return ClickStream
	default:
		return LinkStream
	}
}

// Progress is how far delivery to a webhook has come. It is stored as JSON.
type Progress struct {
	Positions   map[Stream]Position `json:"positions"`
	DeliveredAt time.Time           `json:"deliveredAt,omitzero"`
	// Retry describes the message that must be sent again before any other.
	Retry   *Message `json:"retry,omitempty"`
	Failure Failure  `json:"failure,omitzero"`
}

// Position is the place of the first event of a stream that has not been delivered.
type Position struct {
	Entry  int64  `json:"entry,omitzero"`  // in LinkStream: an ID of the audit log's entries
	Cursor string `json:"cursor,omitzero"` // in the others: a cursor of the click feed
	// Count, if not 0, is how many events the next message holds, because it may have been sent already.
	Count int `json:"count,omitzero"`

	// StartedAt is when the webhook began to follow the stream, and CaughtUpAt when it last was at its end.
	StartedAt  time.Time `json:"startedAt,omitzero"`
	CaughtUpAt time.Time `json:"caughtUpAt,omitzero"`
	// SkipBefore hides earlier clicks while the feed is read from its start, in place of a cursor that has expired.
	SkipBefore time.Time `json:"skipBefore,omitzero"`
}

// Message is one delivery. Every attempt at it has the same ID. Its body is never stored, because that would keep the
// text of links that are deleted meanwhile.
type Message struct {
	ID    string   `json:"id"`
	Event Event    `json:"event"`
	Items int      `json:"items"`
	Next  Position `json:"next"` // where the event's stream stands once the message is delivered
	Body  []byte   `json:"-"`
}

// Failure describes the attempts that have failed since the last success. It is zero if there are none.
type Failure struct {
	Since    time.Time `json:"since"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
	IsFinal  bool      `json:"isFinal,omitzero"` // nothing is sent until a user resumes the webhook
}

const (
	firstBackoff = time.Second
	maxBackoff   = time.Hour
	retryPeriod  = 24 * time.Hour
)

// After returns the Failure that follows f when another attempt has failed. The pause before the next one doubles each
// time. It is at least retryAfter, within bounds.
func (f Failure) After(now time.Time, cause string, retryAfter time.Duration) Failure {
	if f.Attempts == 0 {
		f.Since = now
	}
	backoff := firstBackoff << min(f.Attempts, 20)
	f.Attempts++
	f.Error = cause
	f.RetryAt = now.Add(min(max(backoff, retryAfter), maxBackoff))
	f.IsFinal = now.Sub(f.Since) >= retryPeriod
	return f
}
