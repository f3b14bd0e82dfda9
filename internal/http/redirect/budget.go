package redirect

import (
	"github.com/valyala/fasthttp"
	"golang.org/x/sync/semaphore"
)

// budget is a number of bytes or places that requests borrow until their answers are sent.
type budget struct{ free *semaphore.Weighted }

func newBudget(amount int64) budget { return budget{semaphore.NewWeighted(amount)} }

// lend reports whether the request may hold so much more. It never waits.
func (b budget) lend(ctx *fasthttp.RequestCtx, amount int) bool {
	if !b.free.TryAcquire(int64(amount)) {
		return false
	}
	afterAnswer(ctx, func() { b.free.Release(int64(amount)) })
	return true
}

// afterAnswer calls do once the answer is sent or the connection has failed,
// which is when fasthttp closes a request's user values.
func afterAnswer(ctx *fasthttp.RequestCtx, do func()) {
	c := closer(do)
	ctx.SetUserValue(&c, &c)
}

type closer func()

func (c *closer) Close() error {
	(*c)()
	return nil
}
