package server

import (
	"golang.org/x/sync/semaphore"
)

// budgets bounds the memory that all requests hold together. The sizes are in
// limits.go.
type budgets struct {
	generalBodies budget // bytes of request bodies, for any client
	largeBodies   budget // bytes of request bodies that AppHandler.BodyLimit has allowed
	responses     budget // bytes of buffered responses
	streams       budget // number of streamed responses
}

func newBudgets() budgets {
	return budgets{
		generalBodies: newBudget(generalBodyBudgetBytes),
		largeBodies:   newBudget(largeBodyBudgetBytes),
		responses:     newBudget(responseBudgetBytes),
		streams:       newBudget(maxStreams),
	}
}

// budget is a semaphore whose units a request holds until its response is sent.
type budget struct {
	units *semaphore.Weighted
}

func newBudget(size int64) budget {
	return budget{units: semaphore.NewWeighted(size)}
}

// charges lists the units that one request holds. The zero value holds none.
type charges []charge

type charge struct {
	budget budget
	units  int64
}

// tryAcquire takes n more units of a budget, and reports whether they were available. It never waits.
func (c *charges) tryAcquire(b budget, n int) bool {
	if !b.units.TryAcquire(int64(n)) {
		return false
	}
	*c = append(*c, charge{budget: b, units: int64(n)})
	return true
}

// release gives all units back.
func (c *charges) release() {
	for _, held := range *c {
		held.budget.units.Release(held.units)
	}
	*c = nil
}
