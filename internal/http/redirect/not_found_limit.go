package redirect

import (
	"context"
	"math"
	"net/netip"
	"sync/atomic"
	"time"

	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
)

const (
	// maxRecentClients is how many addresses that have just asked for an unknown code a node remembers.
	maxRecentClients = 100_000
	// missMemory is how long the look-ups of a connection or an address go behind others after an unknown code.
	missMemory = 10 * time.Second

	// maxLookupsPerAddress is how many look-ups one IPv4 address or IPv6 /48 may have running. Its limit is charged
	// only when a code has turned out to be unknown, so this is by how many codes it can exceed that.
	maxLookupsPerAddress = 32
	// addressSlotTimeout is how long a further look-up of that address waits.
	addressSlotTimeout = 5 * time.Second
)

// ConnState is what the handler remembers about a connection from one request to the next. The zero value is that of a
// new connection.
type ConnState struct {
	missedAt atomic.Int64 // when it last asked for an unknown code, in Unix nanoseconds
}

func (c *ConnState) hasJustMissed(now time.Time) bool {
	return c != nil && now.UnixNano()-c.missedAt.Load() < int64(missMemory)
}

func (c *ConnState) recordMiss() {
	if c != nil {
		c.missedAt.Store(time.Now().UnixNano())
	}
}

// notFoundLimiter limits how many unknown codes each public address may ask for. Caching "not found" does not stop a
// scan of random codes.
type notFoundLimiter struct {
	rates   *ratelimit.AddressLimiter
	running *ratelimit.Slots   // nil if there is no limit
	recent  *ratelimit.Buckets // The bucket of an address is empty if it has just asked for an unknown code.
}

func newNotFoundLimiter(rate ratelimit.Rate) *notFoundLimiter {
	l := &notFoundLimiter{
		rates:  ratelimit.NewAddressLimiter(rate, nil),
		recent: ratelimit.NewBuckets(ratelimit.Rate{N: 1, Per: missMemory}, maxRecentClients),
	}
	if !rate.Off() {
		l.running = ratelimit.NewSlots(min(rate.N, maxLookupsPerAddress), math.MaxInt)
	}
	return l
}

// addressLimit is the limit of one address. The zero value allows everything.
type addressLimit struct {
	limiter *notFoundLimiter
	network string // the key of the widest network that holds the address
	buckets []ratelimit.Bucket
	hasSlot bool
}

// of returns the limit of a client. An internal address has none, because it may be a proxy's.
func (l *notFoundLimiter) of(client netip.Addr) addressLimit {
	if visitor.IsInternal(client) {
		return addressLimit{}
	}
	keys := ratelimit.AddressKeys(client)
	return addressLimit{limiter: l, network: keys[len(keys)-1], buckets: l.rates.Buckets("", client, netip.Addr{})}
}

// begin returns 0 if the client may have a code looked up, and otherwise when it should try again. Unless the code is
// known to be issued, it first waits until the client has few enough look-ups running. The caller must call end.
func (a *addressLimit) begin(isIssued bool) (retryAfter time.Duration) {
	// This holds for issued codes too. Otherwise a scanner could go on, and take each 429 for a 404.
	retryAfter = a.timeUntilAllowed()
	if retryAfter > 0 || isIssued || a.limiter == nil || a.limiter.running == nil {
		return retryAfter
	}
	ctx, cancel := context.WithTimeout(context.Background(), addressSlotTimeout)
	defer cancel()
	a.hasSlot = a.limiter.running.Acquire(ctx, a.network)
	if !a.hasSlot {
		return addressSlotTimeout
	}
	return a.timeUntilAllowed()
}

func (a *addressLimit) end() {
	if a.hasSlot {
		a.limiter.running.Release(a.network)
	}
}

func (a *addressLimit) timeUntilAllowed() (wait time.Duration) {
	for _, bucket := range a.buckets {
		wait = max(wait, bucket.PeekLocal())
	}
	return wait
}

func (a *addressLimit) hasJustMissed(now time.Time) bool {
	return a.limiter != nil && a.limiter.recent.Wait(a.network, now) > 0
}

// recordMiss charges the client for an unknown code.
func (a *addressLimit) recordMiss() {
	if a.limiter == nil {
		return
	}
	a.limiter.recent.Take(a.network, 1, time.Now())
	for _, bucket := range a.buckets {
		bucket.ChargeLocal()
	}
}
