package redis

import (
	"context"
	"errors"
	"time"

	"atajo/internal/lib/ratelimit"
)

// takeScript is a token bucket, kept as the time at which it is full again. It
// uses Redis's clock, so the nodes' clocks need not agree. Times are in
// microseconds: ARGV[1] is the cost, and ARGV[2] the size of the bucket.
const takeScript = `
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local size = tonumber(ARGV[2])
local debt = math.min(math.max((tonumber(redis.call('GET', KEYS[1])) or 0) - now, 0), size) + ARGV[1]
if debt > size then
	return debt - size
end
redis.call('SET', KEYS[1], string.format('%.0f', now + debt), 'PX', math.floor(debt / 1000) + 1)
return 0`

// Take takes n tokens from a bucket that all nodes share, or none. It returns 0,
// or else how long it will be until they are there.
func (c *Client) Take(ctx context.Context, key string, rate ratelimit.Rate, n int) (time.Duration, error) {
	if c.down.Load() {
		return 0, errors.New("no connection to Redis")
	}
	ctx, cancel := context.WithTimeout(ctx, c.patience(commandPatience))
	defer cancel()
	size := rate.Per.Microseconds()
	cost := int64(float64(size) * float64(n) / float64(rate.N))
	wait, err := c.redis.Eval(ctx, takeScript, []string{c.prefix + "rate:" + key}, cost, size).Int64()
	return time.Duration(wait) * time.Microsecond, err
}
