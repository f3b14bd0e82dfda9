package links

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/lib/ratelimit"
)

// RateLimits are the limits on new links: of each owner, of each API key that has one, and of each anonymous client.
// RateLimits is safe for concurrent use.
type RateLimits struct {
	owners    *ratelimit.Limiter
	keys      *ratelimit.VariableLimiter
	anonymous *ratelimit.AddressLimiter
}

// NewRateLimits returns RateLimits with the given rates for each owner and for each anonymous client. If shared is nil,
// each node counts on its own.
func NewRateLimits(ownerRate, anonymousRate ratelimit.Rate, shared ratelimit.SharedBuckets) *RateLimits {
	return &RateLimits{
		owners:    ratelimit.NewLimiter(ownerRate, shared),
		keys:      ratelimit.NewVariableLimiter(shared),
		anonymous: ratelimit.NewAddressLimiter(anonymousRate, shared),
	}
}

// Take counts a principal's new links, given by the ID of their owner, against every limit that applies to them. If one
// limit has no room for them, Take counts them against none, and returns an error with errs.KindRateLimited.
func (l *RateLimits) Take(ctx context.Context, p auth.Principal, linksByOwner map[int64]int) error {
	costs, err := l.costsOf(p, linksByOwner)
	if err != nil {
		return err
	}
	costs = withoutUnlimited(costs)
	for _, c := range costs {
		if rate := c.Bucket.Rate(); c.Tokens > rate.N {
			ratelimit.TakeAll(ctx, []ratelimit.Cost{{Bucket: c.Bucket}}) // This takes nothing, and notes the quota.
			return errs.WithCode(errs.CodeBatchExceedsLimit, errs.RateLimited(rate.Per,
				"%d links are more than %s of %s allows at once; send at most %d",
				c.Tokens, nameLimit(p, rate), rate, rate.N))
		}
	}
	refused, wait := ratelimit.TakeAll(ctx, costs)
	if wait > 0 {
		rate := costs[refused].Bucket.Rate()
		return errs.RateLimited(wait, "%s on new links, %s, is reached; try again in %s",
			nameLimit(p, rate), rate, ratelimit.RoundUpToSeconds(wait))
	}
	return nil
}

// NoteQuota fills in the context's ratelimit.Quota for a request that has created no link, as if it had counted none
// for each of the named owners. An empty name means the principal. Owners that they may not use are left out.
func (s *Service) NoteQuota(ctx context.Context, p auth.Principal, ownerNames []string) {
	noLinks := map[int64]int{}
	for _, name := range ownerNames {
		if owner, err := s.ownerOfNewLink(ctx, p, &name); err == nil {
			noLinks[owner.ID] = 0
		}
	}
	if len(noLinks) > 0 {
		_ = s.config.RateLimits.Take(ctx, p, noLinks) // After an error the quota stays empty.
	}
}

// refund undoes a call of Take that has succeeded.
func (l *RateLimits) refund(ctx context.Context, p auth.Principal, linksByOwner map[int64]int) {
	costs, _ := l.costsOf(p, linksByOwner) // It has not failed for Take.
	ratelimit.RefundAll(ctx, withoutUnlimited(costs))
}

// Tightest returns the limit that allows a principal the fewest new links at once for an owner. It is off if there is
// none.
func (l *RateLimits) Tightest(p auth.Principal, ownerID int64) (ratelimit.Rate, error) {
	costs, err := l.costsOf(p, map[int64]int{ownerID: 1})
	var tightest ratelimit.Rate
	for _, c := range withoutUnlimited(costs) {
		if rate := c.Bucket.Rate(); tightest.Off() || rate.N < tightest.N {
			tightest = rate
		}
	}
	return tightest, err
}

// costsOf returns what new links take from each bucket, the narrowest bucket first.
func (l *RateLimits) costsOf(p auth.Principal, linksByOwner map[int64]int) ([]ratelimit.Cost, error) {
	total := 0
	for _, links := range linksByOwner {
		total += links
	}
	var costs []ratelimit.Cost
	if p.Anonymous() {
		from := p.ClientAddress
		for _, bucket := range l.anonymous.Buckets("create", from.Client, from.UntrustedProxy) {
			costs = append(costs, ratelimit.Cost{Bucket: bucket, Tokens: total})
		}
		return costs, nil
	}

	if p.KeyLimits.RateLimit != "" {
		rate, err := ratelimit.ParseRate(p.KeyLimits.RateLimit)
		if err != nil {
			return nil, fmt.Errorf("read the rate limit of key %d: %w", p.KeyID, err)
		}
		bucket := l.keys.Bucket("key:"+strconv.FormatInt(p.KeyID, 10), rate)
		costs = append(costs, ratelimit.Cost{Bucket: bucket, Tokens: total})
		if p.KeyLimits.ReplacesOwnerLimit {
			return costs, nil
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(linksByOwner)) {
		bucket := l.owners.Bucket("user:" + strconv.FormatInt(owner, 10))
		costs = append(costs, ratelimit.Cost{Bucket: bucket, Tokens: linksByOwner[owner]})
	}
	return costs, nil
}

// withoutUnlimited removes the costs in buckets whose limit is off.
func withoutUnlimited(costs []ratelimit.Cost) []ratelimit.Cost {
	return slices.DeleteFunc(costs, func(c ratelimit.Cost) bool { return c.Bucket.Rate().Off() })
}

// nameLimit returns the words with which an error names the limit that has the given rate.
func nameLimit(p auth.Principal, rate ratelimit.Rate) string {
	if rate.String() == p.KeyLimits.RateLimit {
		return "this key's limit"
	}
	return "the limit"
}

func countByOwner(pending []pendingLink) map[int64]int {
	linksByOwner := map[int64]int{}
	for _, item := range pending {
		linksByOwner[item.link.Owner]++
	}
	return linksByOwner
}
