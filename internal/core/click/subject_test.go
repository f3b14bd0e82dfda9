package click

import "testing"

func TestStoredShardNumbersStayTheSame(t *testing.T) {
	tests := map[Subject]int{
		OfLink(1):     0,
		OfLink(63):    0,
		OfLink(64):    1,
		OfLink(16383): 255,
		OfLink(16384): 0,
		OfOwner(1):    257,
		OfOwner(255):  511,
		OfOwner(256):  256,
		Everything:    512,
	}
	for subject, want := range tests {
		if got := subject.Shard(); got != want {
			t.Errorf("subject %d is in shard %d; want %d", subject, got, want)
		}
	}
}
