package accounts

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	// keyUsePause is the least time between two writes of uses, so that many keys share one commit.
	keyUsePause = time.Second
	// keyUseTimeout limits one write, and lastKeyUseTimeout the one with which a server stops.
	keyUseTimeout     = 5 * time.Second
	lastKeyUseTimeout = time.Second
	// keyUseFailuresToWarn is how many writes in a row must fail for a warning. A few do while the database is busy.
	keyUseFailuresToWarn = 30
)

// RecordUses writes the uses of keys that Authenticate has noted, until ctx ends. No request waits for it. A use that
// cannot be written is tried again.
func (s *Keys) RecordUses(ctx context.Context, log *slog.Logger) error {
	failures := 0
	for s.uses.await(ctx) {
		err := s.writeUses(ctx, keyUseTimeout)
		failures++
		if err == nil {
			failures = 0
		}
		if failures == keyUseFailuresToWarn {
			log.Warn("could not record the last use of API keys; trying again", "error", err)
		}
		timeutil.Sleep(ctx, keyUsePause)
	}
	_ = s.writeUses(context.WithoutCancel(ctx), lastKeyUseTimeout) // A key's next use makes up for one that is lost.
	return nil
}

func (s *Keys) writeUses(ctx context.Context, timeout time.Duration) error {
	uses := s.uses.snapshot()
	if len(uses) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	locked, err := s.db.Keys.RecordUses(ctx, slices.Collect(maps.Values(uses)))
	if err != nil {
		return err
	}
	for _, id := range locked {
		delete(uses, id)
	}
	s.uses.remove(uses)
	return nil
}

// keyUses holds at most one use of each key, by the key's ID.
type keyUses map[int64]sqldb.KeyUse

// applyTo gives keys the time of last use that they will have once the uses are written.
func (uses keyUses) applyTo(keys []auth.Key) {
	for i, key := range keys {
		use, found := uses[key.ID]
		if found && auth.IsNewKeyUse(key.LastUsedAt, use.At) {
			keys[i].LastUsedAt = use.At
		}
	}
}

// pendingKeyUses are the uses of keys that are not written yet. It is safe for concurrent use.
type pendingKeyUses struct {
	mu    sync.Mutex
	uses  keyUses
	added chan struct{} // wakes await
}

func newPendingKeyUses() *pendingKeyUses {
	return &pendingKeyUses{uses: keyUses{}, added: make(chan struct{}, 1)}
}

func (p *pendingKeyUses) add(use sqldb.KeyUse) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !auth.IsNewKeyUse(p.uses[use.KeyID].At, use.At) {
		return
	}
	p.uses[use.KeyID] = use
	select {
	case p.added <- struct{}{}:
	default:
	}
}

func (p *pendingKeyUses) snapshot() keyUses {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.uses)
}

// remove forgets uses that have been written. It keeps a later use that has taken the place of one.
func (p *pendingKeyUses) remove(written keyUses) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.uses, func(id int64, use sqldb.KeyUse) bool { return use.At.Equal(written[id].At) })
}

// await waits until a use is pending. It returns false if ctx has ended.
func (p *pendingKeyUses) await(ctx context.Context) bool {
	for ctx.Err() == nil && len(p.snapshot()) == 0 {
		select {
		case <-p.added:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
