package store

import (
	"context"
	"runtime"
	"sync"
	"time"
)

const (
	// A group closes once it has this many drafts, which bounds a transaction.
	maxGroupDrafts = 1000
	groupTimeout   = 10 * time.Second
)

// groupCommit lets concurrent creates share a commit, whose wait for the disk
// is most of their cost. Those that arrive during one commit form the next
// group, so a lone create waits for nobody.
type groupCommit struct {
	mu   sync.Mutex
	last *group // the newest group, which may still be open
}

type group struct {
	drafts []*Draft
	closed bool // guarded by groupCommit.mu
	done   chan struct{}
	err    error
}

// join adds drafts to the open group, and returns once the group is committed.
// The caller that opens a group commits it for all, so cancelling ctx does not
// end the wait; groupTimeout does.
func (c *groupCommit) join(ctx context.Context, drafts []*Draft, commit func(context.Context, []*Draft) error) error {
	c.mu.Lock()
	previous := c.last
	if g := previous; g != nil && !g.closed && len(g.drafts) < maxGroupDrafts {
		g.drafts = append(g.drafts, drafts...)
		c.mu.Unlock()
		<-g.done
		return g.err
	}
	g := &group{drafts: append([]*Draft(nil), drafts...), done: make(chan struct{}), err: context.Canceled}
	c.last = g
	c.mu.Unlock()
	defer close(g.done)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), groupTimeout)
	defer cancel()
	if previous != nil {
		<-previous.done
	}
	// A fast disk leaves others no time to arrive during a commit, above all on
	// one core. So let the requests that are already runnable get here first.
	runtime.Gosched()
	c.mu.Lock()
	g.closed = true
	c.mu.Unlock()

	g.err = commit(ctx, g.drafts)
	return g.err
}
