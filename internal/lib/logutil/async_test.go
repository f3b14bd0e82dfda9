package logutil

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

// blockedWriter takes nothing until unblocked is closed.
type blockedWriter struct {
	unblocked chan struct{}
	text      bytes.Buffer
}

func (w *blockedWriter) Write(p []byte) (int, error) {
	<-w.unblocked
	return w.text.Write(p)
}

func TestAsyncWriterKeepsTheOrderOfLines(t *testing.T) {
	var got, want strings.Builder
	w := NewAsyncWriter(&got)
	for i := range 10_000 {
		fmt.Fprintln(io.MultiWriter(w, &want), "line", i)
	}
	w.Flush(time.Minute)
	if got.String() != want.String() || w.Dropped() != 0 {
		t.Errorf("got %d bytes and %d drops; want %d bytes", got.Len(), w.Dropped(), want.Len())
	}
}

func TestBlockedAsyncWriterDropsWholeLinesOfLowPriorityFirst(t *testing.T) {
	out := &blockedWriter{unblocked: make(chan struct{})}
	w := NewAsyncWriter(out)
	const lines = 20_000
	line := strings.Repeat("x", 1023) + "\n"
	for range lines {
		_, _ = io.WriteString(w.LowPriority(), line)
	}
	const important = "a failure\n"
	for range 1000 {
		_, _ = io.WriteString(w, important)
	}
	w.Flush(time.Millisecond) // It gives up.

	close(out.unblocked)
	w.Flush(time.Minute)
	want := strings.Repeat(line, lines-int(w.Dropped())) + strings.Repeat(important, 1000)
	if out.text.String() != want || len(want) > 8<<20 {
		t.Errorf("got %d bytes after %d drops; want %d", out.text.Len(), w.Dropped(), len(want))
	}
}
