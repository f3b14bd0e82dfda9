package code

import (
	"errors"
	"math"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

const testKey = "0123456789abcdef0123456789abcdef"

func newEncoder(t rapid.TB, key string, length int) *Encoder {
	t.Helper()
	e, err := New([]byte(key), length)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func encode(t rapid.TB, e *Encoder, id int64) string {
	t.Helper()
	code, err := e.Encode(id)
	if err != nil {
		t.Errorf("Encode(%d): %v", id, err)
	}
	return code
}

// parseBase62 returns the number that a code spells.
func parseBase62(code string) uint64 {
	var n uint64
	for _, c := range code {
		n = n*base + uint64(strings.IndexRune(alphabet, c))
	}
	return n
}

// If these codes changed, new IDs could get the codes of stored links.
func TestCodesNeverChange(t *testing.T) {
	for length, want := range map[int][3]string{
		7:  {"cuVeM9d", "PKyz3dY", "ZkxCsms"},
		8:  {"VMLI5uZI", "lisSJfbH", "NdTSJ2iv"},
		9:  {"iIHSAt0Zs", "wDvCnVpAR", "HEXxGkTRZ"},
		10: {"qCiS4KuINi", "9hKDiJ6tKE", "e45UqbbaYJ"},
	} {
		e := newEncoder(t, testKey, length)
		got := [3]string{encode(t, e, 0), encode(t, e, 1), encode(t, e, 6e9)}
		if got != want {
			t.Errorf("length %d: got %q, want %q", length, got, want)
		}
	}
}

func TestEveryCodeDecodesToItsID(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.SliceOfN(rapid.Byte(), KeySize, KeySize).Draw(t, "key")
		length := rapid.IntRange(MinLength, MaxLength).Draw(t, "length")
		e := newEncoder(t, string(key), length)
		id := rapid.Uint64Max(e.perm.size-1).Draw(t, "id")
		code := encode(t, e, int64(id))
		decoded := e.perm.invert(parseBase62(code))
		if len(code) != length || decoded != id {
			t.Fatalf("ID %d has the code %q, which decodes to %d", id, code, decoded)
		}
	})
}

func TestConsecutiveCodesShowNoPattern(t *testing.T) {
	e := newEncoder(t, testKey, MinLength)
	seenSteps := make(map[uint64]bool)
	for id := range int64(10_000) {
		current := parseBase62(encode(t, e, id))
		next := parseBase62(encode(t, e, id+1))
		step := (next + e.perm.size - current) % e.perm.size
		if seenSteps[step] {
			t.Fatalf("the step after ID %d has been seen before", id)
		}
		seenSteps[step] = true
	}
}

func TestCodesDependOnTheKey(t *testing.T) {
	a := newEncoder(t, testKey, MinLength)
	b := newEncoder(t, testKey[:KeySize-1]+"!", MinLength)
	if code := encode(t, a, 1); code == encode(t, b, 1) {
		t.Errorf("both keys give %q", code)
	}
}

func TestIDsOutsideTheRangeAreRejected(t *testing.T) {
	for length, size := range map[int]int64{7: 3_521_614_606_208, 10: 839_299_365_868_340_224} {
		e := newEncoder(t, testKey, length)
		encode(t, e, size-1)
		for _, id := range []int64{size, math.MaxInt64} {
			if _, err := e.Encode(id); !errors.Is(err, ErrExhausted) {
				t.Errorf("length %d: Encode(%d) = %v, want ErrExhausted", length, id, err)
			}
		}
		if _, err := e.Encode(-1); err == nil || errors.Is(err, ErrExhausted) {
			t.Errorf("length %d: Encode(-1) = %v, want another error", length, err)
		}
	}
}

func TestNewRejectsInvalidKeysAndLengths(t *testing.T) {
	for _, c := range []struct{ keySize, length int }{
		{0, MinLength},
		{16, MinLength},
		{KeySize + 1, MinLength},
		{KeySize, MinLength - 1},
		{KeySize, MaxLength + 1},
	} {
		if _, err := New(make([]byte, c.keySize), c.length); err == nil {
			t.Errorf("New accepted %+v", c)
		}
	}
}

func TestEncoderIsSafeForConcurrentUse(t *testing.T) {
	e := newEncoder(t, testKey, MinLength)
	want := encode(t, e, 42)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 1000 {
				if got := encode(t, e, 42); got != want {
					t.Errorf("got %q, want %q", got, want)
					return
				}
			}
		})
	}
	wg.Wait()
}
