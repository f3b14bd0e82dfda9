package httpx

import (
	"encoding/json"
	"reflect"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Optional is a JSON field for which absent and null mean different things. In an edit, an absent field keeps its
// value and null clears it.
type Optional[T any] struct {
	Sent  bool // false if the field is absent
	Value *T   // nil if the field is absent or null
}

// UnmarshalJSON implements json.Unmarshaler. encoding/json calls it for null, but not for an absent field.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	o.Sent = true
	if reflect.TypeFor[T]().Kind() != reflect.Slice {
		return json.Unmarshal(data, &o.Value)
	}
	// A slice may hold structs, such as rules. DisallowUnknownFields does not carry over from the outer decoder, so a
	// misspelled condition would otherwise be ignored.
	return newStrictDecoder(data).Decode(&o.Value)
}

// Change returns the field as the services take a change: nil if it is absent, and a pointer to the zero T if it is
// null.
func (o Optional[T]) Change() *T {
	if o.Sent && o.Value == nil {
		return new(T)
	}
	return o.Value
}

// OrZero returns the field's value, or the zero T if it is absent or null.
func (o Optional[T]) OrZero() T {
	if o.Value == nil {
		var zero T
		return zero
	}
	return *o.Value
}

// TimeChange is like Optional.Change, for a time that is sent as a string. Its errors name the given field.
func TimeChange(field string, o Optional[string], parse func(string) (time.Time, error)) (*time.Time, error) {
	if !o.Sent {
		return nil, nil
	}
	if o.Value == nil {
		return &time.Time{}, nil
	}
	t, err := parse(*o.Value)
	if err != nil {
		return nil, errs.Invalid(field, "%.80q is not an RFC 3339 time; write it as 2027-03-01T12:00:00Z", *o.Value)
	}
	if !link.TimeInRange(t) {
		return nil, errs.Invalid(field, "must lie between the years 1970 and 9999; send null for none")
	}
	return &t, nil
}

// OrNull returns a pointer to value, or nil, which JSON shows as null, if value is zero.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
