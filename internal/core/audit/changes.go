package audit

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// Change is the value of one field before and after an event, as JSON in the form that the API gives that field.
type Change struct {
	From json.RawMessage `json:"from"`
	To   json.RawMessage `json:"to"`
	// Redacted is true if the field changed, but its values are not kept.
	Redacted bool `json:"redacted,omitzero"`
}

// Changes holds the fields that an event changed, by their names in the API. It never holds a secret or a hash.
type Changes map[string]Change

// Fields holds the state of something, by the names that its fields have in the API.
type Fields map[string]any

// Diff returns the fields that differ between two states. A field that one state lacks is null there, so a nil state
// stands for the time before something was created, or after it was deleted.
func Diff(before, after Fields) Changes {
	changes := Changes{}
	for _, state := range []Fields{before, after} {
		for name := range state {
			if reflect.DeepEqual(before[name], after[name]) { // This is much cheaper than encoding both.
				continue
			}
			change := Change{From: encode(before[name]), To: encode(after[name])}
			if !bytes.Equal(change.From, change.To) {
				changes[name] = change
			}
		}
	}
	return changes
}

// NewChange returns the change from one value to another, which may be equal.
func NewChange(from, to any) Change { return Change{From: encode(from), To: encode(to)} }

func encode(value any) json.RawMessage {
	encoded, _ := json.Marshal(value) // Marshal fails only for a year beyond 9999, which nothing stored has.
	return encoded
}

// OrNull returns a value for Fields, in which the zero value of its type becomes null.
func OrNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// Size returns how many bytes the values take.
func (c Changes) Size() int {
	size := 0
	for _, change := range c {
		size += len(change.From) + len(change.To)
	}
	return size
}

// Names returns the names of the fields, sorted.
func (c Changes) Names() []string { return slices.Sorted(maps.Keys(c)) }

// HasRedacted reports whether the values of any field are missing.
func (c Changes) HasRedacted() bool {
	for _, change := range c {
		if change.Redacted {
			return true
		}
	}
	return false
}

// Decode returns one of the values of a Change. Null, or a value of another type, gives the zero T.
func Decode[T any](encoded json.RawMessage) T {
	var value, zero T
	if err := json.Unmarshal(encoded, &value); err != nil {
		return zero
	}
	return value
}
