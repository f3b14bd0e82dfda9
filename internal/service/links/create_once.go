package links

import (
	"context"
	"errors"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/service/authz"
	"atajo/internal/service/idempotency"
	"atajo/internal/storage/sqldb"
)

// KeyedBatch is a batch of requests for new links that has an idempotency key.
type KeyedBatch struct {
	idempotency.KeyedRequest
	Requests []CreateRequest
	// Render turns a result for each request into the answer. It may be called several times, from any goroutine but
	// not concurrently. If no result is a new link, it may return an error, which leaves the key unused.
	Render func([]CreateResult) (idempotency.Answer, error)
}

// CreateOnce is CreateBatch for a request that may be a retry. The links and the answer are committed together, and a
// retry gets that answer without being checked again or counted against the rate limit.
//
// A failure that may pass, such as an outage, fails the whole batch and not one of its results, so that it is not
// remembered.
func (s *Service) CreateOnce(ctx context.Context, p auth.Principal, batch KeyedBatch) (idempotency.Answer, error) {
	if err := s.AuthorizeCreate(p); err != nil {
		return idempotency.Answer{}, err
	}
	if err := CheckBatchSize(len(batch.Requests)); err != nil {
		return idempotency.Answer{}, err
	}
	limit, err := s.config.RateLimits.Tightest(p, p.Account.ID)
	if err != nil {
		return idempotency.Answer{}, err
	}
	return s.config.IdempotencyKeys.Do(ctx, p, batch.KeyedRequest, idempotency.Work{
		// Under a rate limit, a retry must not hold tokens even briefly, or it could get another request refused.
		Costly: len(batch.Requests) > 1 || !limit.Off(),
		Serve: func(record *idempotency.Record) (idempotency.Answer, error) {
			create := &keyedCreate{service: s, principal: p, batch: batch, record: record}
			return create.run(ctx)
		},
	})
}

// keyedCreate is one attempt to serve a KeyedBatch as a first request.
type keyedCreate struct {
	service   *Service
	principal auth.Principal
	batch     KeyedBatch
	record    *idempotency.Record

	results []CreateResult
	pending []pendingLink
}

// rendered is the outcome of KeyedBatch.Render.
type rendered struct {
	answer idempotency.Answer
	sealed []byte // nil if there is an error
	err    error
}

func (c *keyedCreate) run(ctx context.Context) (idempotency.Answer, error) {
	c.results = make([]CreateResult, len(c.batch.Requests))
	c.pending = c.service.buildAll(ctx, c.principal, c.batch.Requests, c.results)
	for _, result := range c.results {
		if mayPass(result.Err) {
			return idempotency.Answer{}, result.Err
		}
	}

	store := c.storeLinks
	cost := countByOwner(c.pending)
	if len(c.pending) == 0 {
		outcome := c.render()
		if outcome.err != nil {
			return idempotency.Answer{}, outcome.err
		}
		store = func(ctx context.Context) (idempotency.Answer, error) {
			return outcome.answer, c.service.config.DB.IdempotencyKeys.Save(ctx, c.record.ID, outcome.sealed)
		}
		cost[c.principal.Account.ID] = 1 // The answer takes room, so these must not be unlimited.
	}

	limits := c.service.config.RateLimits
	if err := limits.Take(ctx, c.principal, cost); err != nil {
		return idempotency.Answer{}, err
	}
	answer, err := store(ctx)
	if err != nil { // No link was made, and it may be that another node has served the same request meanwhile.
		limits.refund(ctx, c.principal, cost)
	}
	return answer, err
}

// mayPass reports whether err is a failure that the same request might not meet a moment later.
func mayPass(err error) bool {
	kind := errs.KindOf(err)
	return err != nil && (kind == 0 || kind == errs.KindUnavailable || kind == errs.KindRateLimited)
}

// storeLinks stores the pending links with the answer. If a generated code is taken, it tries all with new IDs.
func (c *keyedCreate) storeLinks(ctx context.Context) (idempotency.Answer, error) {
	for {
		answer, err := c.tryStoreLinks(ctx)
		if !errors.Is(err, sqldb.ErrCodeTaken) {
			return answer, err
		}
	}
}

func (c *keyedCreate) tryStoreLinks(ctx context.Context) (idempotency.Answer, error) {
	inserts, err := c.service.newInserts(ctx, c.principal, c.pending)
	if err != nil {
		return idempotency.Answer{}, err
	}
	renderOutcomes := func() rendered {
		for i, item := range c.pending {
			*item.result = resultOf(c.principal, inserts[i])
		}
		return c.render()
	}

	// Other requests wait while the transaction is open. So the usual answer, that every link is new, is made before.
	allNew := renderOutcomes()
	if allNew.err != nil {
		return idempotency.Answer{}, allNew.err
	}
	var outcome rendered
	keyed := &sqldb.KeyedCreate{ID: c.record.ID, Answer: func() []byte {
		outcome = allNew
		if slices.ContainsFunc(inserts, func(ins *sqldb.LinkInsert) bool { return !ins.IsNew() }) {
			outcome = renderOutcomes()
		}
		return outcome.sealed
	}}
	for _, insert := range inserts {
		insert.Keyed = keyed
	}

	if err := c.service.config.DB.Links.Create(ctx, inserts); err != nil {
		return idempotency.Answer{}, err
	}
	c.service.cacheNewLinks(ctx, inserts)
	return outcome.answer, outcome.err
}

func (c *keyedCreate) render() rendered {
	answer, err := c.batch.Render(c.results)
	if err != nil {
		return rendered{err: err}
	}
	// A reused link shows more to a principal who may read links: see authz.RedactLink.
	isReused := func(result CreateResult) bool { return result.Reused }
	answer.NeedsRead = slices.ContainsFunc(c.results, isReused) && authz.Can(c.principal, authz.ReadLinks)
	return rendered{answer: answer, sealed: c.record.Seal(answer)}
}
