package ingest

import (
	"slices"
	"sync"
)

// maxBacklogBytes bounds the batches that wait in memory while the spool takes none.
const maxBacklogBytes = 32 << 20

// backlog holds the batches that are not in the spool yet, oldest first. One
// goroutine tries to spool them while another sends them straight to the sink.
// Both may succeed with the same batch, which then still counts once.
type backlog struct {
	mu      sync.Mutex
	batches [][]byte
}

func (b *backlog) add(batches [][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batches = append(b.batches, batches...)
}

// oldest returns the first batches that fit in maxBytes, and at least one if there is any.
func (b *backlog) oldest(maxBytes int) [][]byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(max(1, fitting(b.batches, maxBytes)), len(b.batches))
	return slices.Clone(b.batches[:n])
}

// remove takes out those batches from oldest that are still there.
func (b *backlog) remove(done [][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, batch := range done {
		if len(b.batches) > 0 && &b.batches[0][0] == &batch[0] {
			b.batches[0] = nil
			b.batches = b.batches[1:]
		}
	}
}

// trim takes out and returns the newest batches that do not fit in maxBytes.
func (b *backlog) trim(maxBytes int) (excess [][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := fitting(b.batches, maxBytes)
	excess = slices.Clone(b.batches[n:])
	b.batches = slices.Delete(b.batches, n, len(b.batches))
	return excess
}

// fitting returns how many of the first batches fit in the given bytes.
func fitting(batches [][]byte, bytes int) int {
	for i, batch := range batches {
		bytes -= len(batch)
		if bytes < 0 {
			return i
		}
	}
	return len(batches)
}
