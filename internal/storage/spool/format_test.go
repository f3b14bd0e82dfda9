package spool

import (
	"bytes"
	"errors"
	"slices"
	"testing"
)

// Files outlive the program that wrote them.
func TestFileFormatNeverChanges(t *testing.T) {
	const want = "ATAJOSPL\x01\x00\x00\x00\x01" + "\x1C\xB9\x80\x97\x00\x00\x00\x02hi"
	if got := encode(records("hi")); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFlippedBitNeverYieldsAWrongRecord(t *testing.T) {
	all := records("first", "", "third")
	for bit := range 8 * len(encode(all)) {
		data := encode(all)
		data[bit/8] ^= 1 << (bit % 8)
		want, wantErr := wholeWithin(all, bit/8), errTorn
		if bit/8 < len(signature) {
			wantErr = errUnknownFormat
		} else if bit/8 < headerSize {
			want = all
		}
		if got, err := decode(data); !errors.Is(err, wantErr) || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("bit %d: got %q, %v; want %q, %v", bit, got, err, want, wantErr)
		}
	}
}

func TestZeroedTailIsNotReadAsRecords(t *testing.T) {
	data := encode(records("kept", "8 bytes!"))
	clear(data[len(encode(records("kept"))):])
	if got, err := decode(data); !errors.Is(err, errTorn) || len(got) != 1 {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{})
	f.Add(encode(records("first", "", "third")))
	f.Add(append(encode(nil), "\x00\x00\x00\x00\xFF\xFF\xFF\xFF"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := decode(data)
		again := encode(got)
		if err == nil && !bytes.Equal(again, data) {
			t.Fatalf("a sound file encodes again as %q", again)
		}
		if len(got) > 0 && !bytes.HasPrefix(data[headerSize:], again[headerSize:]) {
			t.Fatalf("%q are not the file's first frames", got)
		}
	})
}

// wholeWithin returns the records whose frames end within a file's first n bytes.
func wholeWithin(all [][]byte, n int) [][]byte {
	for len(all) > 0 && len(encode(all)) > n {
		all = all[:len(all)-1]
	}
	return all
}
