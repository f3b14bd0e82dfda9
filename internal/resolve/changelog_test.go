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
		log, head, changed := newChangeLog(size, start), start, map[link.Key]int64{}

		for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 1, 40).Draw(t, "changes") {
			head++
			log.record(link.Change{Seq: head, Key: key})
			changed[key] = head

			floor := max(start, head-int64(size))
			for _, key := range keys {
				for stamp := range head + 2 {
					if want := stamp >= floor && stamp >= changed[key]; log.admits(key, stamp) != want {
						t.Fatalf("at change %d, admits(%v, %d) = %t", head, key, stamp, !want)
					}
				}
			}
			if len(log.changed) > size {
				t.Fatalf("the log holds %d keys", len(log.changed))
			}
		}
	})
}
