package click

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strings"
)

// nonceLimit bounds EventID.Nonce.
const nonceLimit = 1 << 48

// EventID identifies a single click, and orders it by time. The node that served the
// click chooses it, so it is the same however often the click is delivered or moved.
type EventID struct {
	Micros int64 // the time of the click, in Unix microseconds
	// Nonce tells apart the clicks of one microsecond. It comes from a counter that each
	// Batcher starts at a random value.
	Nonce uint64
}

// AfterAllEvents returns an ID that is later than that of any click.
func AfterAllEvents() EventID { return EventID{Micros: math.MaxInt64} }

// Unix returns the time of the click in Unix seconds.
func (id EventID) Unix() int64 { return id.Micros / MicrosPerSecond }

// Compare returns -1, 0 or +1 if id is earlier than, equal to or later than other.
func (id EventID) Compare(other EventID) int {
	if id.Micros != other.Micros {
		return cmp.Compare(id.Micros, other.Micros)
	}
	return cmp.Compare(id.Nonce, other.Nonce)
}

// eventIDBytes is the size of an EventID: 8 bytes of time, and 6 of the nonce.
const eventIDBytes = 14

// eventIDPrefix keeps a spreadsheet from reading an ID as a number.
const eventIDPrefix = "c_"

// String returns the ID as a prefix and hexadecimal digits. Such strings sort as their IDs do.
func (id EventID) String() string {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], uint64(id.Micros))
	binary.BigEndian.PutUint64(b[8:], id.Nonce<<16)
	return eventIDPrefix + hex.EncodeToString(b[:eventIDBytes])
}

// ParseEventID is the inverse of EventID.String. It returns false for any other text.
func ParseEventID(text string) (EventID, bool) {
	digits, hasPrefix := strings.CutPrefix(text, eventIDPrefix)
	b, err := hex.DecodeString(digits)
	if !hasPrefix || err != nil || len(b) != eventIDBytes {
		return EventID{}, false
	}
	b = append(b, 0, 0)
	id := EventID{Micros: int64(binary.BigEndian.Uint64(b)), Nonce: binary.BigEndian.Uint64(b[8:]) >> 16}
	return id, id.Micros >= 0
}

// Source is the link that a click belongs to, with its domain and the owner under whom the click is
// stored. The link may have moved to another owner since: see Moves.
type Source struct {
	Link, Owner, Domain int64
}

// Event is a single click as the click log keeps it.
type Event struct {
	ID EventID
	Source
	Target TargetID
	// Visitor has no meaning for a bot.
	Visitor VisitorHash
	// Names holds the click's name in each dimension except Targets. A bot has one only in
	// BotNames, and a person has none there.
	Names [NumDimensions]string
}

// IsBot reports whether a program made the click.
func (e *Event) IsBot() bool { return e.Names[BotNames] != "" }
