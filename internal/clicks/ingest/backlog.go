package ingest

import (
	"slices"
	"sync"
)

// maxBacklogBytes limits the batches that wait in memory while the spool rejects writes.
const maxBacklogBytes = 32 << 20

// backlog holds the encoded batches that are not in the spool yet, oldest first.
//
// The flushing goroutine tries to append them to the spool, while the shipping goroutine delivers them straight
// to the sink. Both may succeed with the same batch. That is harmless, because the Recorder ignores duplicates.
type backlog struct {
	mu      sync.Mutex
	batches [][]byte
}

func (b *backlog) add(batches [][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batches = append(b.batches, batches...)
}

// oldest returns the oldest batches that fit in maxBytes, without removing them. Unless the backlog is empty, it
// returns at least one batch, however large.
func (b *backlog) oldest(maxBytes int) [][]byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.batches) == 0 {
		return nil
	}
	n := max(1, countFitting(b.batches, maxBytes))
	return slices.Clone(b.batches[:n])
}

// remove removes batches that oldest returned. It skips those that the other goroutine has already removed.
func (b *backlog) remove(batches [][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, batch := range batches {
		// A batch is identified by the address of its first byte.
		if len(b.batches) > 0 && &b.batches[0][0] == &batch[0] {
			b.batches[0] = nil
			b.batches = b.batches[1:]
		}
	}
}

// trim removes the newest batches until the rest fit in maxBytes, and returns the removed ones.
func (b *backlog) trim(maxBytes int) [][]byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := countFitting(b.batches, maxBytes)
	excess := slices.Clone(b.batches[n:])
	b.batches = slices.Delete(b.batches, n, len(b.batches))
	return excess
}

// countFitting returns how many batches, from the first on, fit in maxBytes together.
func countFitting(batches [][]byte, maxBytes int) int {
	size := 0
	for i, batch := range batches {
		size += len(batch)
		if size > maxBytes {
			return i
		}
	}
	return len(batches)
}
