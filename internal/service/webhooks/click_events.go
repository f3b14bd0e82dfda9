package webhooks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"atajo/internal/core/webhook"
	"atajo/internal/service/clicks"
)

// lateClickMargin is how long after its time a click is expected in the feed, when a lost cursor has to be replaced.
const lateClickMargin = time.Hour

// readClicks reads the next page of one of the two events of clicks. It may return clicks.ErrCursorExpired.
func (s *Service) readClicks(ctx context.Context, w *webhook.Webhook, event webhook.Event) (page, error) {
	position := w.Progress.Positions[event.Stream()]
	feed, err := s.config.Clicks.ReadFeed(ctx, clicks.FeedQuery{
		Owners:    w.Covers(),
		FirstOnly: event == webhook.LinkFirstClicked,
		Cursor:    position.Cursor,
		Limit:     webhook.MaxItems,
	})
	if errors.Is(err, clicks.ErrFeedOff) {
		return page{next: position}, nil
	}
	if err != nil {
		return page{}, err
	}
	// The count cannot be the query's limit, which also counts the clicks of deleted links.
	count := cmp.Or(position.Count, webhook.MaxItems)
	coversRetry := false
	if retry := w.Progress.Retry; retry != nil {
		count = webhook.MaxItems
		coversRetry, err = feed.DropAfter(retry.Next.Cursor)
		if err != nil {
			return page{}, err
		}
	}
	for {
		if count < len(feed.Clicks) {
			coversRetry = false
			feed.Next = feed.CursorAfter(count - 1)
			feed.Clicks = feed.Clicks[:count]
			feed.More = true
		}
		result, err := newClickPage(w, event, position, feed)
		result.coversRetry = coversRetry
		if err != nil || result.message == nil || len(result.message.Body) <= maxBodyBytes || result.count == 1 {
			return result, err
		}
		count = max(1, result.count*maxBodyBytes/len(result.message.Body))
	}
}

func newClickPage(w *webhook.Webhook, event webhook.Event, from webhook.Position, feed clicks.FeedPage) (page, error) {
	result := page{next: from, more: feed.More, count: len(feed.Clicks), isOpen: len(feed.Clicks) < webhook.MaxItems}
	result.next.Cursor = feed.Next
	if !feed.More {
		result.next.CaughtUpAt = time.Now().UTC().Truncate(time.Minute)
		result.next.SkipBefore = time.Time{}
	}
	items := feed.Clicks
	if !from.SkipBefore.IsZero() {
		isSkipped := func(c clicks.Click) bool { return c.At.Before(from.SkipBefore) }
		items = slices.DeleteFunc(slices.Clone(items), isSkipped)
	}
	if len(items) == 0 {
		return result, nil
	}
	ids := make([]string, len(items))
	for i := range items {
		ids[i] = items[i].ID
	}
	var err error
	result.message, err = newMessage(w, payload{Type: event, Timestamp: items[len(items)-1].At, Data: items}, ids)
	return result, err
}

// restarted returns the position that replaces one whose cursor has expired. It reads the feed from the oldest click
// that is kept, but skips those that must have been delivered, or are older than the webhook.
func restarted(position webhook.Position) webhook.Position {
	position.Cursor = ""
	position.Count = 0
	position.SkipBefore = position.CaughtUpAt.Add(-lateClickMargin)
	if position.SkipBefore.Before(position.StartedAt) {
		position.SkipBefore = position.StartedAt
	}
	return position
}
