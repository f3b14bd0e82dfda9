package httpx

import (
	"bytes"
	"encoding/json"
	"reflect"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Optional is a JSON field that may be absent, null or set.
type Optional[T any] struct {
	Sent  bool
	Value *T // nil for null
}

// UnmarshalJSON is not called for an absent field.
func (o *Optional[T]) UnmarshalJSON(data []byte) error {
	o.Sent = true
	if kind := reflect.TypeFor[T]().Kind(); kind != reflect.Slice {
		return json.Unmarshal(data, &o.Value)
	}
	// A misspelled condition must not be ignored either.
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&o.Value)
}

// Change returns the field as manage takes it: nil if absent, and zero if null.
func (o Optional[T]) Change() *T {
	if o.Sent && o.Value == nil {
		return new(T)
	}
	return o.Value
}

// OrZero returns the zero T for a field that is absent or null.
func (o Optional[T]) OrZero() (value T) {
	if o.Value != nil {
		value = *o.Value
	}
	return value
}

// TimeChange is Change for a time, which parse reads.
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

// OrNull returns nil for a value that is not set.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
