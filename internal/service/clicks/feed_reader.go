package clicks

import (
	"context"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

const (
	// feedReadTimeout bounds each step of a FeedReader, whose caller may have no deadline.
	feedReadTimeout = 10 * time.Second
	// feedSearchTime is how long a reader that is behind looks for a matching click, if it does not wait for longer.
	feedSearchTime = 2 * time.Second
	// reauthorizeInterval is for how long a reader relies on a check of its permission.
	reauthorizeInterval = time.Second
	// feedRecheckInterval is how often a waiting reader checks its permission and its cursor while nothing is recorded.
	feedRecheckInterval = 5 * time.Second
)

// FeedRequest is a user's request for the feed.
type FeedRequest struct {
	// OwnerName selects the links. Empty means authz.DefaultOwners.
	OwnerName string
	// These are as in a FeedQuery.
	FirstOnly bool
	Cursor    string
	Limit     int
	// Waits must be set if the reader is to wait for clicks. An account may have only so many of those.
	Waits bool
	// Authenticate returns the principal as of now, since a reader can outlast a key or a role. It may be nil if the
	// principal cannot change.
	Authenticate func(context.Context) (auth.Principal, error)
}

// FeedReader follows the feed for a user. It is not safe for concurrent use. The caller must Close it.
type FeedReader struct {
	service      *Service
	request      FeedRequest
	query        FeedQuery
	accountID    int64
	authorizedAt time.Time
}

// OpenFeed returns a reader of the clicks on the links of an owner.
func (s *Service) OpenFeed(ctx context.Context, p auth.Principal, request FeedRequest) (*FeedReader, error) {
	owners, err := s.selectOwners(ctx, p, request.OwnerName)
	if err != nil {
		return nil, err
	}
	if request.Waits {
		if err := s.waiters.join(p.Account.ID); err != nil {
			return nil, err
		}
	}
	query := FeedQuery{Owners: owners, FirstOnly: request.FirstOnly, Cursor: request.Cursor, Limit: request.Limit}
	return &FeedReader{
		service:      s,
		request:      request,
		query:        query,
		accountID:    p.Account.ID,
		authorizedAt: time.Now(),
	}, nil
}

// Close gives up the reader's place among those that wait.
func (r *FeedReader) Close() {
	if r.request.Waits {
		r.service.waiters.leave(r.accountID)
	}
}

// Next returns the next page as soon as it has a click. It returns an empty one after waiting for the given time, or
// once the service is stopping.
func (r *FeedReader) Next(ctx context.Context, wait time.Duration) (FeedPage, error) {
	start := time.Now()
	for {
		page, err := r.read(ctx)
		if err != nil || len(page.Clicks) > 0 || r.service.IsStopping() {
			return page, err
		}
		if page.More {
			if time.Since(start) >= max(wait, feedSearchTime) {
				return page, nil
			}
			continue
		}
		left := wait - time.Since(start)
		if left <= 0 {
			return page, nil
		}
		r.service.waiters.await(ctx, page.next, min(left, feedRecheckInterval))
	}
}

func (r *FeedReader) read(ctx context.Context) (FeedPage, error) {
	ctx, cancel := context.WithTimeout(ctx, feedReadTimeout)
	defer cancel()
	if err := r.reauthorize(ctx); err != nil {
		return FeedPage{}, err
	}
	page, err := r.service.ReadFeed(ctx, r.query)
	if err == nil {
		r.query.Cursor = page.Next
	}
	return page, err
}

func (r *FeedReader) reauthorize(ctx context.Context) error {
	if r.request.Authenticate == nil || time.Since(r.authorizedAt) < reauthorizeInterval {
		return nil
	}
	p, err := r.request.Authenticate(ctx)
	if err != nil {
		return err
	}
	owners, err := r.service.selectOwners(ctx, p, r.request.OwnerName)
	if err != nil {
		return err
	}
	if owners != r.query.Owners {
		return errs.Forbidden("this key now sees other links than when the request began; send the request again")
	}
	r.authorizedAt = time.Now()
	return nil
}

// StopWaiting makes every FeedReader return at once from now on, so that none holds up a shutdown.
func (s *Service) StopWaiting() { s.waiters.isStopping.Store(true) }

// IsStopping reports whether StopWaiting has been called.
func (s *Service) IsStopping() bool { return s.waiters.isStopping.Load() }
