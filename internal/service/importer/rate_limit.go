package importer

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
)

// dryRunBursts is how many times more links than a real import a dry run may try at once.
const dryRunBursts = 20

// RateLimits are the limits on new links that hold for a restricted import.
type RateLimits struct {
	Links *links.RateLimits
	// OwnerRate is the rate that Links allows each owner.
	OwnerRate ratelimit.Rate
	// Shared, if not nil, make the limit on dry runs hold over all nodes together.
	Shared ratelimit.SharedBuckets
}

// newDryRunLimiter returns the limit on dry runs, which use up nothing of the real one. Without it they would tell, at
// no cost, which of millions of codes are in use. It has the pace of the real limit, and a greater burst.
func newDryRunLimiter(limits RateLimits) *ratelimit.Limiter {
	rate := limits.OwnerRate
	rate.N = min(rate.N, math.MaxInt/dryRunBursts) * dryRunBursts
	rate.Per *= dryRunBursts
	return ratelimit.NewLimiter(rate, limits.Shared)
}

// linkIdentity is equal for two rows of which at most one can be stored.
type linkIdentity struct {
	key     link.Key
	rowHash int64
}

// chargeNewLinks counts the new links of a restricted import against the rate limits, and returns those that fit. It
// fills in the outcomes of the other records. A link that is here already costs nothing, so each run of a file gets
// further than the last.
func (im *Import) chargeNewLinks(ctx context.Context, pending []pendingRecord) (charged []pendingRecord, err error) {
	checks := make([]*sqldb.LinkImport, len(pending))
	for i, p := range pending {
		checks[i] = &sqldb.LinkImport{Link: p.row.Link, RowHash: p.row.RowHash, CheckOnly: true}
	}
	if err := im.to.DB.Links.CheckImports(ctx, checks); err != nil {
		return nil, err
	}

	isPaid := map[linkIdentity]bool{}
	for i, p := range pending {
		check, err := checks[i].Existing(ctx)
		if err != nil {
			return nil, err
		}
		isNew := check.Raced || (check.SameRow == nil && check.Conflict == nil && check.ExternalIDHolder == nil)
		// Past the limit, somebody else's code looks like a free one, or probing codes would cost nothing.
		looksNew := isNew || (im.limitErr != nil && im.isHidden(check.Conflict))
		if !looksNew {
			im.setOutcome(p, check)
			continue
		}
		if p.row.CheckOnly {
			continue
		}

		identity := linkIdentity{key: p.row.Link.Key(), rowHash: p.row.RowHash}
		if !isPaid[identity] {
			err = im.charge(ctx, &p)
		}
		switch {
		case err == nil:
			isPaid[identity] = true
			charged = append(charged, p)
		case errs.KindOf(err) == errs.KindRateLimited:
			p.outcome.Err = err
		default:
			return nil, err
		}
	}
	return charged, nil
}

// charge pays for one new link. Links are charged one by one, so that an import gets all that a limit has left. Once a
// limit is reached, every later link gets the same error.
func (im *Import) charge(ctx context.Context, p *pendingRecord) error {
	switch {
	case im.limitErr != nil:
	case im.isDryRun():
		im.limitErr = im.chargeDryRun(ctx, p)
	default:
		im.limitErr = im.service.limits.Links.Take(ctx, im.principal, map[int64]int{p.row.Link.Owner: 1})
	}
	return im.limitErr
}

// chargeDryRun warns at the first link for which a real import could not have enough of its limit left.
func (im *Import) chargeDryRun(ctx context.Context, p *pendingRecord) error {
	bucket := im.service.dryRunLimit.Bucket("dry-run:" + strconv.FormatInt(im.principal.Account.ID, 10))
	if !bucket.Rate().Off() {
		if wait := bucket.Take(ctx, 1); wait > 0 {
			return errs.RateLimited(wait, "your dry runs have tried the %d new links that they may at once; "+
				"try again in %s, or import the file", bucket.Rate().N, ratelimit.RoundUpToSeconds(wait))
		}
	}

	owner := p.row.Link.Owner
	rate, err := im.service.limits.Links.Tightest(im.principal, owner)
	if err != nil {
		return err
	}
	if !rate.Off() && im.triedByOwner[owner] == rate.N {
		p.warnings = append(p.warnings, fmt.Sprintf(
			"the links from here on exceed the limit of %s, so the file will have to be imported more than once", rate))
	}
	im.triedByOwner[owner]++
	return nil
}
