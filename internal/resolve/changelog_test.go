package resolve

import (
	"testing"

	"pgregory.net/rapid"

	"atajo/internal/core/link"
)

func TestChangeLogAgreesWithTheWholeHistory(t *testing.T) {
	keys := []link.Key{{Code: "a"}, {Code: "b"}, {Code: "c"}, {Domain: 1, Code: "a"}}
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 8).Draw(t, "size")
		start := rapid.Int64Range(-1, 20).Draw(t, "floor")
		log := newChangeLog(size, start)

		// The model is the Seq of each key's last change, and it forgets nothing.
		head := start
		lastChange := map[link.Key]int64{}
		for _, changedKey := range rapid.SliceOfN(rapid.SampledFrom(keys), 1, 40).Draw(t, "changes") {
			head++
			log.record(link.Change{Seq: head, Key: changedKey})
			lastChange[changedKey] = head

			floor := max(start, head-int64(size))
			for _, key := range keys {
				for seq := range head + 2 {
					want := seq >= floor && seq >= lastChange[key]
					if got := log.unchangedSince(key, seq); got != want {
						t.Fatalf("at change %d, unchangedSince(%v, %d) = %t", head, key, seq, got)
					}
				}
			}
			if len(log.lastChange) > size {
				t.Fatalf("the log holds %d keys", len(log.lastChange))
			}
		}
	})
}
