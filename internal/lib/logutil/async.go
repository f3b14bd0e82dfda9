package logutil

import (
	"io"
	"sync"
	"time"
)

const (
	// maxQueuedBytes is how much an AsyncWriter holds while its destination is slow.
	maxQueuedBytes = 4 << 20
	// maxLowPriorityBytes is the part of that which lines from AsyncWriter.LowPriority may fill.
	maxLowPriorityBytes = 3 << 20
	// maxSpareBytes is the largest buffer that is kept for reuse.
	maxSpareBytes = 256 << 10
)

// AsyncWriter is an io.Writer that never waits for its destination, so that a slow or blocked log cannot stall the code
// that logs. It queues each write whole, or drops it whole if the queue is full. It is safe for concurrent use.
type AsyncWriter struct {
	out io.Writer

	mu      sync.Mutex
	queue   []byte
	spare   []byte
	dropped uint64
	// drained is closed when the goroutine that empties the queue ends. It is nil while there is none.
	drained chan struct{}
}

// NewAsyncWriter returns an AsyncWriter that writes to out. Call Flush before the program exits.
func NewAsyncWriter(out io.Writer) *AsyncWriter { return &AsyncWriter{out: out} }

// Write implements io.Writer. It never fails.
func (w *AsyncWriter) Write(line []byte) (int, error) {
	w.enqueue(line, maxQueuedBytes)
	return len(line), nil
}

// LowPriority returns a writer to the same queue whose lines are dropped first. However many it gets, it leaves room
// for those of Write.
func (w *AsyncWriter) LowPriority() io.Writer { return lowPriorityWriter{w} }

type lowPriorityWriter struct{ *AsyncWriter }

func (w lowPriorityWriter) Write(line []byte) (int, error) {
	w.enqueue(line, maxLowPriorityBytes)
	return len(line), nil
}

// Dropped returns how many writes have been dropped.
func (w *AsyncWriter) Dropped() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.dropped
}

// Flush waits until the queue is empty, or until timeout has passed.
func (w *AsyncWriter) Flush(timeout time.Duration) {
	w.mu.Lock()
	drained := w.drained
	w.mu.Unlock()
	if drained == nil {
		return
	}
	select {
	case <-drained:
	case <-time.After(timeout):
	}
}

func (w *AsyncWriter) enqueue(line []byte, limit int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.queue)+len(line) > limit {
		w.dropped++
		return
	}
	w.queue = append(w.queue, line...)
	if w.drained == nil {
		w.drained = make(chan struct{})
		go w.drain()
	}
}

// drain writes the queue out until it stays empty. The lines that arrive during one write share the next.
func (w *AsyncWriter) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 {
		lines := w.queue
		w.queue = w.spare
		w.spare = nil

		w.mu.Unlock()
		_, _ = w.out.Write(lines) // There is nowhere to report that the log has failed.
		w.mu.Lock()

		if cap(lines) <= maxSpareBytes {
			w.spare = lines[:0]
		}
	}
	close(w.drained)
	w.drained = nil
}
