package redis

import (
	"testing"

	"atajo/internal/core/link"
)

func TestValueOfTheWrongLengthIsAMiss(t *testing.T) {
	value := newValue("abcdefg")
	value.Route.Options = &link.Options{PasswordHash: "hash"}
	encoded, err := encodeValue(value)
	must(t, err)
	for length := range len(encoded) {
		if got := decodeValue(testEpoch, string(encoded[:length])); got.Route != nil {
			t.Errorf("the first %d bytes are read as %+v", length, got.Route)
		}
	}
	if got := decodeValue(testEpoch, string(encoded)+" "); got.Route != nil {
		t.Errorf("a value with an extra byte is read as %+v", got.Route)
	}
}
