package links

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/lib/ratelimit"
)

// charge is a number of new links that count against one bucket.
type charge struct {
	bucket ratelimit.Bucket
	links  int
}

// takeFromRateLimits charges each owner for their new links, or an anonymous client for all, or returns an error.
func (s *Service) takeFromRateLimits(ctx context.Context, p auth.Principal, pending []pendingLink) error {
	charges := s.chargesFor(p, pending)
	charges = slices.DeleteFunc(charges, func(c charge) bool { return c.bucket.Rate().Off() })
	for _, c := range charges {
		if rate := c.bucket.Rate(); c.links > rate.N {
			return errs.RateLimited(rate.Per,
				"%d links are more than the limit of %s allows at once; send at most %d", c.links, rate, rate.N)
		}
	}
	for _, c := range charges {
		if wait := c.bucket.Take(ctx, c.links); wait > 0 {
			return errs.RateLimited(wait, "the limit on new links, %s, is reached; try again in %s",
				c.bucket.Rate(), ratelimit.RoundUpToSeconds(wait))
		}
	}
	return nil
}

func (s *Service) chargesFor(p auth.Principal, pending []pendingLink) []charge {
	var charges []charge
	if p.Anonymous() {
		from := p.ClientAddress
		for _, bucket := range s.config.AnonymousLimit.Buckets("create", from.Client, from.UntrustedProxy) {
			charges = append(charges, charge{bucket: bucket, links: len(pending)})
		}
		return charges
	}

	linksByOwner := map[int64]int{}
	for _, item := range pending {
		linksByOwner[item.link.Owner]++
	}
	for _, owner := range slices.Sorted(maps.Keys(linksByOwner)) {
		bucket := s.config.OwnerLimit.Bucket("user:" + strconv.FormatInt(owner, 10))
		charges = append(charges, charge{bucket: bucket, links: linksByOwner[owner]})
	}
	return charges
}
