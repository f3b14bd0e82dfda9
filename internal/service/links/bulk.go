package links

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

const (
	// MaxBulkErrors is the most failed links that a BulkResult lists.
	MaxBulkErrors = 100

	// bulkStepTimeout keeps a connection that hangs from holding up all bulk changes.
	bulkStepTimeout = 30 * time.Second
	// maxRereads is how often a bulk change returns to a link that others keep editing.
	maxRereads = 10
	// maxLockedInARow is how many links in a row may meet a locked row before a bulk change gives up. That many mean
	// that a whole table is locked.
	maxLockedInARow = 10

	// One user's bulk changes must not crowd out those of others, with whom they take turns.
	maxBulksPerUser        = 2
	maxWaitingBulksPerUser = 30
	bulkRetryAfter         = 10 * time.Second
)

var errStopping = errs.Unavailable("the server is stopping")

// BulkResult counts what a bulk change has done, or would do.
type BulkResult struct {
	Matched int64       // the selected links
	Changed int64       // those of them that were edited or deleted; a link that was already as asked is not
	Failed  int64       // those of them that could not be changed, and the codes that have no link
	Errors  []BulkError // the first MaxBulkErrors of the failures
}

// BulkError says why one link was not changed.
type BulkError struct {
	Ref link.Ref // with the domain's name, also for the default one
	Err error    // an errs.Error
}

// Bulk changes many links, each under the same rules as Edit or Delete, and returns when it is done. A link that cannot
// be changed is counted in the result, and stops nothing.
//
// It works in short transactions, and takes as long as it needs, so ctx should have no deadline. After an error, the
// result counts what has been done, and the same request does the rest.
func (s *Service) Bulk(ctx context.Context, p auth.Principal, request BulkRequest) (BulkResult, error) {
	if err := authz.Authorize(p, authz.EditLinks); err != nil {
		return BulkResult{}, err
	}
	if err := request.clean(); err != nil {
		return BulkResult{}, err
	}
	user := strconv.FormatInt(p.Account.ID, 10)
	if !s.bulkSlots.Acquire(ctx, user) {
		return BulkResult{}, cmp.Or(ctx.Err(),
			errs.RateLimited(bulkRetryAfter, "too many of your bulk changes are under way; wait for them to end"))
	}
	defer s.bulkSlots.Release(user)

	job := &bulkJob{service: s}
	source, err := s.open(ctx, p, request.Selection, func(ref link.Ref) { job.fail(ref, link.ErrNotFound) })
	if err != nil {
		return BulkResult{}, err
	}
	apply, err := s.prepareBulk(ctx, p, request)
	if err != nil {
		return BulkResult{}, err
	}
	if err := s.checkConfirmed(ctx, p, request); err != nil {
		return BulkResult{}, err
	}
	job.source = source
	job.change = sqldb.BulkChange{By: audit.ActorOf(p), Apply: apply, Delete: request.Delete, DryRun: request.DryRun}

	if err := job.run(ctx); err != nil {
		return job.result, job.explainStop(err)
	}
	s.config.DB.Links.FinishBulk(ctx, &job.change)
	return job.result, nil
}

// StopBulk ends all present and future calls of Bulk after their current step, so that a server can stop.
func (s *Service) StopBulk() { s.isStopping.Store(true) }

// bulkJob is the state of one call of Bulk.
type bulkJob struct {
	service *Service
	source  linkSource
	change  sqldb.BulkChange

	result       BulkResult
	lockedInARow int
}

func (j *bulkJob) run(ctx context.Context) error {
	for {
		page, err := j.source.next(ctx)
		if err != nil || len(page) == 0 {
			return err
		}
		for rereads := 0; len(page) > 0; rereads++ {
			page, err = j.changePage(ctx, page, rereads < maxRereads)
			if err != nil {
				return err
			}
		}
	}
}

// changePage changes some links. If mayReread is set, it returns the present state of those that another request has
// edited meanwhile, as far as they are still selected.
func (j *bulkJob) changePage(ctx context.Context, page []*link.Link, mayReread bool) ([]*link.Link, error) {
	var again []*link.Link
	for len(page) > 0 {
		outcomes, err := j.step(ctx, page)
		if err != nil {
			return nil, err
		}
		var outdated []*link.Link
		for i, outcome := range outcomes {
			if mayReread && errors.Is(outcome.Err, sqldb.ErrLinkChanged) {
				outdated = append(outdated, page[i])
			} else {
				j.count(page[i], outcome)
			}
		}
		if j.lockedInARow >= maxLockedInARow {
			return nil, sqldb.ErrLocked
		}
		for _, l := range outdated {
			present, err := j.source.reread(ctx, l)
			if err != nil {
				return nil, err
			}
			if present != nil {
				again = append(again, present)
			}
		}
		page = page[len(outcomes):]
	}
	return again, nil
}

func (j *bulkJob) step(ctx context.Context, page []*link.Link) (outcomes []sqldb.BulkOutcome, err error) {
	if j.service.isStopping.Load() {
		return nil, errStopping
	}
	config := j.service.config
	if j.change.DryRun {
		return config.DB.Links.BulkStep(ctx, &j.change, page)
	}
	// A step that has begun is finished, so that the count is right and this node's cache follows it.
	stepCtx := context.WithoutCancel(ctx)
	err = j.service.bulkPacer.run(ctx, func() error {
		limited, cancel := context.WithTimeout(stepCtx, bulkStepTimeout)
		defer cancel()
		outcomes, err = config.DB.Links.BulkStep(limited, &j.change, page)
		return err
	})
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(stepCtx, bulkStepTimeout)
	defer cancel()
	config.Caches.LinksChanged(limited)
	return outcomes, nil
}

func (j *bulkJob) count(l *link.Link, outcome sqldb.BulkOutcome) {
	j.lockedInARow++
	if !errors.Is(outcome.Err, sqldb.ErrLocked) {
		j.lockedInARow = 0
	}
	if errors.Is(outcome.Err, link.ErrNotFound) { // Another request has deleted it since it was selected.
		return
	}
	j.result.Matched++
	if outcome.Changed {
		j.result.Changed++
	}
	if outcome.Err != nil {
		j.fail(link.Ref{Domain: l.DomainName, Code: l.Code}, outcome.Err)
	}
}

func (j *bulkJob) fail(ref link.Ref, err error) {
	j.result.Failed++
	if len(j.result.Errors) == MaxBulkErrors {
		return
	}
	if domain, lookupErr := j.service.config.Domains.Lookup(ref.Domain); lookupErr == nil {
		ref.Domain = domain.Name
	}
	j.result.Errors = append(j.result.Errors, BulkError{Ref: ref, Err: err})
}

// explainStop adds to the error that has ended a job how far that had come.
func (j *bulkJob) explainStop(err error) error {
	if j.change.DryRun || j.result.Changed == 0 {
		return err
	}
	progress := fmt.Sprintf("%d of the links had been changed by then, and the same request does the rest",
		j.result.Changed)
	if e, ok := errors.AsType[*errs.Error](err); ok {
		explained := *e
		explained.Message += "; " + progress
		return &explained
	}
	return fmt.Errorf("%w: %w", errs.Unavailable("the change was interrupted; %s", progress), err)
}
