package redis

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"atajo/internal/lib/ratelimit"
)

// takeScript is a token bucket that measures tokens in the time it takes to refill
// them, as the generic cell rate algorithm does. All times are in microseconds, by
// Redis's clock, so the nodes' clocks need not agree.
//
//	KEYS[1]  holds the time at which the bucket is full again, and expires then
//	ARGV[1]  is the refill time of the tokens to take, or negative for a refund
//	ARGV[2]  is the refill time of the whole bucket
//
// debt is how long the bucket would need to become full if the tokens were taken.
// The script returns it, and has taken them unless it exceeds ARGV[2].
//
// The DEL keeps the limits working while Redis is at its maxmemory and may not evict.
// Redis lets a script finish once it has written, and never rejects a DEL for lack of
// memory. The keys are small and expire soon, so they exceed maxmemory by little.
const takeScript = `
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local size = tonumber(ARGV[2])
local fullAt = tonumber(redis.call('GET', KEYS[1])) or 0
local debt = math.max(math.min(math.max(fullAt - now, 0), size) + ARGV[1], 0)
if debt > size then
	return debt
end
redis.pcall('DEL', KEYS[1])
redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', math.floor(debt / 1000) + 1)
return debt`

// maxTransactions is how many connections may be in a transaction, so that the rest
// of the pool stays free for the cache.
const maxTransactions = poolSize / 2

// takeRequest asks for tokens from a bucket. Tokens are measured in the time it takes
// to refill them.
type takeRequest struct {
	key  string
	cost time.Duration
	size time.Duration
}

// result returns the outcome of the request, given the debt that buckets.take has returned for it.
func (r takeRequest) result(debt time.Duration) ratelimit.Result {
	if debt > r.size {
		return ratelimit.Result{Wait: debt - r.size, UntilFull: debt - r.cost}
	}
	return ratelimit.Result{UntilFull: debt}
}

// buckets are token buckets in Redis. They use takeScript or, if Redis forbids
// scripts, a transaction that does the same to the same keys.
type buckets struct {
	redis goredis.UniversalClient
	// noScripts is true once Redis has rejected the script and accepted a transaction.
	noScripts atomic.Bool

	// locks keep the transactions of one node on one key from aborting each other.
	locks [maxTransactions]chan struct{}
	seed  maphash.Seed
}

func newBuckets(client goredis.UniversalClient) *buckets {
	b := &buckets{redis: client, seed: maphash.MakeSeed()}
	for i := range b.locks {
		b.locks[i] = make(chan struct{}, 1)
	}
	return b
}

// take returns the debt, as takeScript does. So do the functions that it calls.
func (b *buckets) take(ctx context.Context, request takeRequest) (time.Duration, error) {
	if b.noScripts.Load() {
		debt, err := b.takeByTransaction(ctx, request)
		if isRejection(err) {
			b.noScripts.Store(false) // Redis's settings have changed, so the script may work now
		}
		return debt, err
	}

	debt, err := b.takeByScript(ctx, request)
	// Servers and proxies have many ways to say that they run no scripts, so only the
	// errors that a transaction would meet too are singled out.
	if !isRejection(err) || goredis.IsReadOnlyError(err) || goredis.IsOOMError(err) {
		return debt, err
	}
	debt, transactionErr := b.takeByTransaction(ctx, request)
	if transactionErr != nil {
		return 0, fmt.Errorf("as a script: %w; as a transaction: %w", err, transactionErr)
	}
	if debt <= request.size {
		b.noScripts.Store(true)
	}
	return debt, nil
}

func (b *buckets) takeByScript(ctx context.Context, request takeRequest) (time.Duration, error) {
	keys := []string{request.key}
	command := b.redis.Eval(ctx, takeScript, keys, request.cost.Microseconds(), request.size.Microseconds())
	debtMicros, err := command.Int64()
	return time.Duration(debtMicros) * time.Microsecond, err
}

// takeByTransaction starts again whenever another node has written the key first.
func (b *buckets) takeByTransaction(ctx context.Context, request takeRequest) (debt time.Duration, err error) {
	lock := b.locks[maphash.String(b.seed, request.key)%maxTransactions]
	select {
	case lock <- struct{}{}:
	default:
		// A flood of requests that are over their limit must not queue for the lock.
		debt, err := b.peek(ctx, request)
		if err != nil || debt > request.size {
			return debt, err
		}
		select {
		case lock <- struct{}{}:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	defer func() { <-lock }()

	attempt := func(tx *goredis.Tx) (err error) {
		debt, err = takeWatched(ctx, tx, request)
		return err
	}
	for {
		err = b.redis.Watch(ctx, attempt, request.key)
		if !errors.Is(err, goredis.TxFailedErr) {
			return debt, err
		}
	}
}

// peek returns the debt, without taking the tokens.
func (b *buckets) peek(ctx context.Context, request takeRequest) (time.Duration, error) {
	// The time must come from the server that has the key.
	server, err := serverFor(ctx, b.redis, request.key)
	if err != nil {
		return 0, err
	}
	_, debt, err := readDebt(ctx, server, request)
	return debt, err
}

// takeWatched does what takeScript does, on a connection that watches the key.
func takeWatched(ctx context.Context, tx *goredis.Tx, request takeRequest) (time.Duration, error) {
	now, debt, err := readDebt(ctx, tx, request)
	if err != nil {
		return 0, err
	}
	if debt > request.size {
		return debt, nil
	}
	pipe := tx.TxPipeline()
	set := pipe.Set(ctx, request.key, now.Add(debt).UnixMicro(), debt+time.Millisecond)
	if _, err := pipe.Exec(ctx); err != nil {
		if set.Err() != nil {
			return 0, set.Err() // it says why the transaction was aborted
		}
		return 0, err
	}
	return debt, nil
}

// readDebt returns Redis's time, and how long the bucket would need to become full if
// the tokens were taken.
func readDebt(
	ctx context.Context, client goredis.Cmdable, request takeRequest,
) (now time.Time, debt time.Duration, err error) {
	pipe := client.Pipeline()
	clock := pipe.Time(ctx)
	value := pipe.Get(ctx, request.key)
	_, _ = pipe.Exec(ctx) // each command has its own error
	if isFailure(value.Err()) {
		return time.Time{}, 0, value.Err()
	}
	now, err = clock.Result()
	if err != nil {
		return time.Time{}, 0, err
	}
	fullAt, _ := value.Int64() // a missing key is a full bucket
	untilFull := time.UnixMicro(fullAt).Sub(now)
	return now, max(min(max(untilFull, 0), request.size)+request.cost, 0), nil
}
