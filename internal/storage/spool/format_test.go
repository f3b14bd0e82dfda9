package spool

import (
	"bytes"
	"errors"
	"testing"
)

// A new version of the program must be able to read the files that an older version left in the spool.
func TestFileFormatNeverChanges(t *testing.T) {
	const (
		header = "ATAJOSPL\x01\x00\x00\x00\x01"
		frame  = "\x1C\xB9\x80\x97\x00\x00\x00\x02hi"
	)
	if got := encode(records("hi")); string(got) != header+frame {
		t.Errorf("got %q, want %q", got, header+frame)
	}
}

func TestFlippedBitNeverYieldsAWrongRecord(t *testing.T) {
	all := records("first", "", "third")
	for bit := range 8 * len(encode(all)) {
		offset := bit / 8
		data := encode(all)
		data[offset] ^= 1 << (bit % 8)

		want := recordsWithin(all, offset)
		wantErr := errDamaged
		switch {
		case offset < len(signature):
			wantErr = errUnknownFormat
		case offset < headerSize: // Only the number of records is wrong.
			want = all
		}
		got, err := decode(data)
		if !errors.Is(err, wantErr) || !equalRecords(got, want) {
			t.Fatalf("bit %d: got %q, %v; want %q, %v", bit, got, err, want, wantErr)
		}
	}
}

func TestZeroedTailIsNotReadAsRecords(t *testing.T) {
	// The second frame is as long as two frames of empty records.
	data := encode(records("kept", "8 bytes!"))
	endOfFirstFrame := len(encode(records("kept")))
	clear(data[endOfFirstFrame:])
	if got, err := decode(data); !errors.Is(err, errDamaged) || len(got) != 1 {
		t.Errorf("got %q, %v; want one record and %v", got, err, errDamaged)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{})
	f.Add(encode(records("first", "", "third")))
	f.Add(append(encode(nil), "\x00\x00\x00\x00\xFF\xFF\xFF\xFF"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := decode(data)
		reencoded := encode(got)
		if err == nil && !bytes.Equal(reencoded, data) {
			t.Fatalf("a valid file encodes again as %q", reencoded)
		}
		if len(got) > 0 && !bytes.HasPrefix(data[headerSize:], reencoded[headerSize:]) {
			t.Fatalf("%q are not the file's first frames", got)
		}
	})
}

// recordsWithin returns the records whose frames end within the first n bytes of the file that holds them all.
func recordsWithin(all [][]byte, n int) [][]byte {
	for len(all) > 0 && len(encode(all)) > n {
		all = all[:len(all)-1]
	}
	return all
}
