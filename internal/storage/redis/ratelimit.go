package redis

import (
	"context"
	"errors"
	"time"

	"atajo/internal/lib/ratelimit"
)

// takeScript is a token bucket that measures tokens in the time it takes to refill
// them, as the generic cell rate algorithm does. All times are in microseconds, by
// Redis's clock, so the nodes' clocks need not agree.
//
//	KEYS[1]  holds the time at which the bucket is full again, and expires then
//	ARGV[1]  is the refill time of the tokens to take
//	ARGV[2]  is the refill time of the whole bucket
//
// debt is how long the bucket would need to become full if the tokens were taken.
// The script returns 0 if it has taken them, and otherwise how long to wait.
const takeScript = `
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local size = tonumber(ARGV[2])
local fullAt = tonumber(redis.call('GET', KEYS[1])) or 0
local debt = math.min(math.max(fullAt - now, 0), size) + ARGV[1]
if debt > size then
	return debt - size
end
redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', math.floor(debt / 1000) + 1)
return 0`

// Take takes n tokens from the bucket that all nodes share under key, and returns 0.
// If the bucket has too few, it takes none, and returns how long it will be until
// there are enough. It returns an error while Redis is down.
func (c *Client) Take(ctx context.Context, key string, rate ratelimit.Rate, n int) (time.Duration, error) {
	if c.down.Load() {
		return 0, errors.New("no connection to Redis")
	}
	ctx, cancel := c.withTimeout(ctx, commandTimeout)
	defer cancel()

	sizeMicros := rate.Per.Microseconds()
	costMicros := int64(float64(sizeMicros) * float64(n) / float64(rate.N))
	keys := []string{c.keyPrefix + "rate:" + key}
	waitMicros, err := c.redis.Eval(ctx, takeScript, keys, costMicros, sizeMicros).Int64()
	return time.Duration(waitMicros) * time.Microsecond, err
}
