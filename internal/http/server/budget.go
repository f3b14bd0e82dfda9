package server

import (
	"github.com/valyala/fasthttp"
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

// tryAcquire takes n more units for the request, and reports whether they were
// available. It never waits. The units are released automatically.
func (b budget) tryAcquire(ctx *fasthttp.RequestCtx, n int) bool {
	if !b.units.TryAcquire(int64(n)) {
		return false
	}
	afterResponse(ctx, func() { b.units.Release(int64(n)) })
	return true
}

// afterResponse calls cleanup once the response has been sent or the connection
// has failed. It relies on fasthttp, which at that point closes each of the
// request's user values that is an io.Closer.
func afterResponse(ctx *fasthttp.RequestCtx, cleanup func()) {
	closer := closerFunc(cleanup)
	ctx.SetUserValue(&closer, &closer) // the pointer also serves as a unique key
}

// closerFunc makes an io.Closer of a function.
type closerFunc func()

func (f *closerFunc) Close() error {
	(*f)()
	return nil
}
