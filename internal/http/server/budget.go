package server

import (
	"sync"

	"golang.org/x/sync/semaphore"
)

// budgets bounds the memory that all requests hold together. The sizes are in
// limits.go.
type budgets struct {
	generalBodies budget // bytes of request bodies, for any client
	largeBodies   budget // bytes of request bodies that AppHandler.BodyLimit has allowed
	responses     budget // bytes of buffered responses
	streams       budget // number of streamed responses, except the following
	eventStreams  budget // number of streams of server-sent events
	// extraHTTP2Streams is the number of requests beyond the freeHTTP2Streams of their connections.
	extraHTTP2Streams budget

	largeBodyShares *shares // of largeBodies
}

func newBudgets(maxConnections int) budgets {
	return budgets{
		generalBodies: newBudget(generalBodyBudgetBytes),
		largeBodies:   newBudget(largeBodyBudgetBytes),
		responses:     newBudget(responseBudgetBytes),
		streams:       newBudget(maxStreams),
		eventStreams:  newBudget(maxEventStreams),

		extraHTTP2Streams: newBudget(extraHTTP2StreamLimit(maxConnections)),

		largeBodyShares: newShares(largeBodyShareBytes),
	}
}

// budget is a semaphore whose units a request holds until its response is sent.
type budget struct {
	units *semaphore.Weighted
}

func newBudget(size int64) budget {
	return budget{units: semaphore.NewWeighted(size)}
}

// shares limits how many units of a budget each account holds. It is safe for concurrent use.
type shares struct {
	limit int

	mu   sync.Mutex
	held map[int64]int // by the account's ID
}

func newShares(limit int) *shares {
	return &shares{limit: limit, held: map[int64]int{}}
}

// tryAdd changes the units that an account holds by n, unless they would then exceed the limit.
func (s *shares) tryAdd(accountID int64, n int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.held[accountID] + n
	switch {
	case held > s.limit:
		return false
	case held == 0:
		delete(s.held, accountID)
	default:
		s.held[accountID] = held
	}
	return true
}

// charges has a function to give back each of the things that one request holds. The zero value holds nothing.
type charges []func()

// tryAcquire takes n more units of a budget, and reports whether they were available. It never waits.
func (c *charges) tryAcquire(b budget, n int) bool {
	if !b.units.TryAcquire(int64(n)) {
		return false
	}
	*c = append(*c, func() { b.units.Release(int64(n)) })
	return true
}

// tryAcquireShare is tryAcquire for an account's share of a budget.
func (c *charges) tryAcquireShare(s *shares, accountID int64, n int) bool {
	if !s.tryAdd(accountID, n) {
		return false
	}
	*c = append(*c, func() { s.tryAdd(accountID, -n) })
	return true
}

// release gives all units back.
func (c *charges) release() {
	for _, giveBack := range *c {
		giveBack()
	}
	*c = nil
}
