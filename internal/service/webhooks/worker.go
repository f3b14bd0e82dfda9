package webhooks

import (
	"context"
	"errors"
	"net/http"
	"time"

	"atajo/internal/core/webhook"
	"atajo/internal/lib/background"
	"atajo/internal/service/clicks"
	"atajo/internal/storage/sqldb"
)

const (
	// busySaveInterval is how often a worker saves its progress while it has more to deliver.
	busySaveInterval = time.Second
	// idleSaveInterval is how often it saves positions that have only passed the events of others.
	idleSaveInterval = time.Minute
	// readTimeout bounds the building of one message.
	readTimeout = 30 * time.Second
)

// worker delivers to one revision of one webhook, while its dispatcher holds the lease.
type worker struct {
	*dispatcher
	id   int64
	hook *webhook.Webhook

	attempts []webhook.Attempt // those that are not saved yet
	hasMoved bool              // whether a position has changed since savedAt
	savedAt  time.Time
}

// run delivers until ctx ends, the webhook changes or fails for good, or the database returns an error. A value on
// wake means that a stream has grown.
func (w *worker) run(ctx context.Context, wake <-chan struct{}) (err error) {
	w.hook, err = w.db.Webhooks.Get(ctx, w.id)
	if err != nil {
		return err
	}
	w.savedAt = time.Now()
	for isDeliverable(w.hook) {
		more, err := w.step(ctx)
		if err != nil {
			return err
		}
		if w.isSaveDue(more) {
			if err := w.save(ctx); err != nil {
				return err
			}
		}
		if more {
			continue
		}
		select {
		case <-wake:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (w *worker) isSaveDue(more bool) bool {
	if len(w.attempts) > 0 {
		return !more || time.Since(w.savedAt) >= busySaveInterval
	}
	return w.hasMoved && time.Since(w.savedAt) >= idleSaveInterval
}

// step retries the message that has failed, or else sends one from each stream. It reports whether there may be more.
func (w *worker) step(ctx context.Context) (more bool, err error) {
	progress := &w.hook.Progress
	if progress.Retry != nil {
		return true, w.retry(ctx)
	}
	for _, stream := range w.hook.Streams() {
		streamHasMore, err := w.advance(ctx, stream)
		if err != nil || progress.Retry != nil {
			return true, err
		}
		more = more || streamHasMore
	}
	if !more && progress.Failure.Attempts > 0 { // The events that failed are gone, and no others wait.
		progress.Failure = webhook.Failure{}
		return false, w.save(ctx)
	}
	return more, nil
}

// advance reads one page of a stream, and sends its message if it has one.
func (w *worker) advance(ctx context.Context, stream webhook.Stream) (more bool, err error) {
	positions := w.hook.Progress.Positions
	position := positions[stream]
	page, err := w.read(ctx, stream)
	if errors.Is(err, clicks.ErrCursorExpired) && position.Cursor != "" {
		positions[stream] = restarted(position)
		w.attempts = append(w.attempts, webhook.Attempt{
			Event: clickEventOf(stream),
			At:    time.Now(),
			Error: "the place in the click feed has expired, so clicks may be missing or repeated",
		})
		return true, nil
	}
	if err != nil {
		return false, err
	}
	if page.message == nil {
		w.hasMoved = w.hasMoved || page.next != position
		positions[stream] = page.next
		return page.more, nil
	}

	isCountSaved := position.Count == page.count
	position.Count = page.count
	positions[stream] = position
	if page.isOpen && !isCountSaved {
		if err := w.save(ctx); err != nil {
			return false, err
		}
	}
	page.message.Next = page.next
	page.message.Next.Count = 0
	return page.more, w.deliver(ctx, page.message)
}

func clickEventOf(stream webhook.Stream) webhook.Event {
	if stream == webhook.FirstClickStream {
		return webhook.LinkFirstClicked
	}
	return webhook.LinkClicked
}

// read returns the next page of a stream. While there is a message to retry, the page ends where that did, or earlier.
func (w *worker) read(ctx context.Context, stream webhook.Stream) (result page, err error) {
	if err := w.readSlots.Acquire(ctx, 1); err != nil {
		return page{}, err
	}
	defer w.readSlots.Release(1)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err = background.Run(background.KeepUp, func() (err error) {
		if stream == webhook.LinkStream {
			result, err = w.readLinks(ctx, w.hook, w.auditEnd.Load())
		} else {
			result, err = w.readClicks(ctx, w.hook, clickEventOf(stream))
		}
		return err
	})
	return result, err
}

// deliver makes one attempt at a message, and updates the progress.
func (w *worker) deliver(ctx context.Context, message *webhook.Message) error {
	// The dispatcher would notice a change only within a second. Nothing that happens after it may be sent.
	current, err := w.db.Webhooks.Get(ctx, w.id)
	if err != nil {
		return err
	}
	if current.Revision != w.hook.Revision || !isDeliverable(current) {
		return sqldb.ErrWebhookChanged
	}

	result := w.sender.send(ctx, w.hook, message, deliveryTimeout)
	if result.Error != "" && ctx.Err() != nil {
		return ctx.Err()
	}
	result.Response = withoutEcho(result.Response, message.Body)
	w.attempts = append(w.attempts, result.Attempt)
	if result.Error != "" {
		w.attemptCount.WithLabelValues("failed").Inc()
		return w.recordFailure(ctx, message, result)
	}
	w.attemptCount.WithLabelValues("delivered").Inc()
	progress := &w.hook.Progress
	progress.Positions[message.Event.Stream()] = message.Next
	progress.DeliveredAt = result.At
	progress.Retry = nil
	progress.Failure = webhook.Failure{}
	return nil
}

func (w *worker) recordFailure(ctx context.Context, message *webhook.Message, result outcome) error {
	progress := &w.hook.Progress
	now := time.Now().UTC().Truncate(time.Millisecond)
	progress.Failure = progress.Failure.After(now, result.Error, result.retryAfter)
	if result.Status == http.StatusGone { // By the specification, the endpoint wants no more.
		progress.Failure.IsFinal = true
	}
	if progress.Failure.IsFinal {
		w.log.Warn("a webhook has failed, and waits to be resumed", "webhook", w.id, "error", result.Error)
	}
	message.Body = nil // A dead endpoint takes no memory between attempts.
	progress.Retry = message
	return w.save(ctx)
}

// save stores the progress and the attempts. Workers take turns, so that together they are only one more writer.
func (w *worker) save(ctx context.Context) error {
	if err := w.saveSlot.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.saveSlot.Release(1)
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := w.db.Webhooks.SaveProgress(ctx, w.hook, w.holder, w.attempts); err != nil {
		return err
	}
	w.attempts = nil
	w.hasMoved = false
	w.savedAt = time.Now()
	return nil
}

// finish saves what is left when run has returned, so that the next worker does not repeat it. ctx may have ended.
func (w *worker) finish(ctx context.Context) {
	if len(w.attempts) > 0 || w.hasMoved {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		_ = w.save(ctx)
	}
}
