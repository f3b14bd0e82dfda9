package webhooks

import (
	"context"
	"errors"
	"time"

	"atajo/internal/lib/timeutil"
	"atajo/internal/service/clicks"
)

// retry waits until the message that has failed is due, builds it again from the same events, and sends it under the
// same ID. It then holds nothing of links that have been deleted meanwhile.
func (w *worker) retry(ctx context.Context) error {
	progress := &w.hook.Progress
	if !timeutil.Sleep(ctx, time.Until(progress.Failure.RetryAt)) {
		return ctx.Err()
	}
	failed := progress.Retry
	stream := failed.Event.Stream()
	page, err := w.read(ctx, stream)
	if err != nil && !errors.Is(err, clicks.ErrCursorExpired) {
		return err
	}
	if page.message != nil && page.coversRetry {
		page.message.ID = failed.ID
		page.message.Next = failed.Next
		return w.deliver(ctx, page.message)
	}

	// The events are gone, or no longer fit in one message. An endpoint that knows the ID would ignore a part of them,
	// so advance sends what is left as new messages.
	position := progress.Positions[stream]
	position.Count = 0
	progress.Positions[stream] = position
	progress.Retry = nil
	return nil
}
