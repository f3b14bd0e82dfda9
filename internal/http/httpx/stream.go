package httpx

import (
	"context"
	"fmt"
	"net/http"

	"atajo/internal/http/reqlog"
)

// EventStreamType is the media type of server-sent events.
const EventStreamType = "text/event-stream"

// Stream sends the header of a download, and then calls write, which writes the body to w. If write fails, Stream
// aborts the response by panicking with http.ErrAbortHandler, so that the client cannot mistake a part for the whole.
func Stream(ctx context.Context, w http.ResponseWriter, contentType, disposition string, write func() error) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", disposition)
	w.WriteHeader(http.StatusOK)
	// Flushing starts the stream. If w cannot flush, the response is buffered instead, and is still correct.
	_ = http.NewResponseController(w).Flush()
	if err := write(); err != nil {
		reqlog.FromContext(ctx).Fail(fmt.Errorf("a download was cut short: %w", err))
		panic(http.ErrAbortHandler)
	}
}
