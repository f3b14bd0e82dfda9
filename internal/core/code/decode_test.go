package code

import "testing"

func TestDecodeUndoesEncode(t *testing.T) {
	for length := MinLength; length <= MaxLength; length++ {
		encoder, err := New(make([]byte, KeySize), length)
		if err != nil {
			t.Fatal(err)
		}
		size := int64(encoder.perm.size)
		for want := int64(0); want < size; want += size / 1000 {
			text, _ := encoder.Encode(want)
			if id, ok := encoder.Decode(text); !ok || id != want {
				t.Fatalf("Decode(%q) = %d, %t; want %d", text, id, ok, want)
			}
		}
		for _, text := range []string{"", "abc", "abc-defghi"[:length]} {
			if _, ok := encoder.Decode(text); ok {
				t.Errorf("%q was decoded", text)
			}
		}
	}
}
