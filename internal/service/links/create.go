package links

import (
	"context"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/storage/sqldb"
)

// Limits on one batch of new links.
const (
	MaxBatch          = 1000
	MaxBatchPasswords = 20 // each takes a slow hash
)

// CreateResult is the outcome of one request in a batch: either a link or an error.
type CreateResult struct {
	Link   *link.Link
	Reused bool // Link existed already
	Err    error
}

// pendingLink is a link that has passed its checks and is not stored yet.
type pendingLink struct {
	link    *link.Link
	request *CreateRequest
	result  *CreateResult
}

// AuthorizeCreate returns an error if the principal may create no link at all on this server.
func (s *Service) AuthorizeCreate(p auth.Principal) error {
	return authz.AuthorizeCreate(p, s.config.AllowAnonymous)
}

// CheckBatchSize returns an error if n links are too many for one batch.
func CheckBatchSize(n int) error {
	if n > MaxBatch {
		return errs.Invalid("links", "there are %d; send at most %d at once", n, MaxBatch)
	}
	return nil
}

// Create creates one link, and returns once it is durable.
func (s *Service) Create(ctx context.Context, p auth.Principal, request CreateRequest) (*link.Link, error) {
	results, err := s.CreateBatch(ctx, p, []CreateRequest{request})
	if err != nil {
		return nil, err
	}
	return results[0].Link, results[0].Err
}

// CreateBatch returns a result for each request, in order. A request that is rejected does not stop the others, but
// the rate limit allows either all valid requests or none. If CreateBatch returns an error, it has no results.
func (s *Service) CreateBatch(ctx context.Context, p auth.Principal, requests []CreateRequest) ([]CreateResult, error) {
	if err := s.AuthorizeCreate(p); err != nil {
		return nil, err
	}
	if err := CheckBatchSize(len(requests)); err != nil {
		return nil, err
	}
	if err := s.rejectRefusedMaker(ctx, p); err != nil {
		return nil, err
	}
	results := make([]CreateResult, len(requests))
	pending := s.buildAll(ctx, p, requests, results)
	if len(pending) == 0 {
		return results, nil
	}
	if err := s.config.RateLimits.Take(ctx, p, countByOwner(pending)); err != nil {
		return nil, err
	}

	// A generated code may be taken, by an alias or an imported link. Its link is then tried with the next ID.
	retry, err := s.insert(ctx, p, pending)
	if err != nil {
		return nil, err
	}
	for len(retry) > 0 {
		pending = retry
		retry, err = s.insert(ctx, p, pending)
		if err != nil { // other links of the batch are stored by now, and their results must be returned
			for _, failed := range pending {
				failed.result.Err = err
			}
		}
	}
	return results, nil
}

// buildAll returns the links of the valid requests, and puts an error in the results of the others.
func (s *Service) buildAll(
	ctx context.Context, p auth.Principal, requests []CreateRequest, results []CreateResult,
) []pendingLink {
	pending := make([]pendingLink, 0, len(requests))
	now := StoredTime(time.Now())
	passwords := 0
	for i, request := range requests {
		if request.setsPassword() {
			passwords++
			if passwords > MaxBatchPasswords {
				results[i].Err = errs.Invalid("password",
					"a batch takes %d links with a password; send this one in another", MaxBatchPasswords)
				continue
			}
		}
		l, err := s.build(ctx, p, request, now)
		if err != nil {
			results[i].Err = err
			continue
		}
		pending = append(pending, pendingLink{link: l, request: &requests[i], result: &results[i]})
	}
	return pending
}

// insert gives the links IDs, stores them, and fills in their results. It returns those whose generated code was
// taken.
func (s *Service) insert(ctx context.Context, p auth.Principal, pending []pendingLink) ([]pendingLink, error) {
	inserts, err := s.newInserts(ctx, p, pending)
	if err != nil {
		return nil, err
	}
	if err := s.config.DB.Links.Create(ctx, inserts); err != nil {
		return nil, err
	}

	var retry []pendingLink
	for i, item := range pending {
		if inserts[i].NeedsNewCode() {
			retry = append(retry, item)
			continue
		}
		*item.result = resultOf(p, inserts[i])
	}
	s.cacheNewLinks(ctx, inserts)
	return retry, nil
}

// newInserts gives the links new IDs, and returns an insert for each.
func (s *Service) newInserts(
	ctx context.Context, p auth.Principal, pending []pendingLink,
) ([]*sqldb.LinkInsert, error) {
	inserts := make([]*sqldb.LinkInsert, len(pending))
	maker := s.makerOf(p)
	for i, item := range pending {
		if err := s.config.Allocator.Assign(ctx, item.link); err != nil {
			return nil, err
		}
		inserts[i] = item.toInsert(p)
		inserts[i].Maker = maker
	}
	return inserts, nil
}

// resultOf returns the outcome of an insert that does not need a new code.
func resultOf(p auth.Principal, insert *sqldb.LinkInsert) CreateResult {
	switch {
	case insert.Err != nil:
		return CreateResult{Err: insert.Err}
	case insert.DomainDeleted:
		return CreateResult{Err: errs.Invalid("domain", "%s has just been deleted", insert.Link.DomainName)}
	case insert.Reused != nil:
		return CreateResult{Link: authz.RedactLink(p, insert.Reused), Reused: true}
	case insert.ExternalIDHolder != nil:
		return CreateResult{Err: sqldb.ExternalIDTaken(insert.ExternalIDHolder)}
	case insert.Taken:
		taken := errs.Conflict("alias", "%q is taken; choose another", insert.Link.Code)
		return CreateResult{Err: errs.WithCode(errs.CodeAliasTaken, taken)}
	default:
		return CreateResult{Link: insert.Link}
	}
}

// cacheNewLinks tells the caches of the links that the inserts have stored.
func (s *Service) cacheNewLinks(ctx context.Context, inserts []*sqldb.LinkInsert) {
	createdAlias := false
	for _, insert := range inserts {
		if insert.Stored.Route != nil {
			createdAlias = createdAlias || insert.Link.Kind == link.Alias
			s.config.Caches.LinkCreated(insert.Stored)
		}
	}
	if createdAlias { // somebody may have visited the alias before, so a 404 for it may be cached
		s.config.Caches.LinksChanged(ctx)
	}
}

func (item pendingLink) toInsert(p auth.Principal) *sqldb.LinkInsert {
	insert := &sqldb.LinkInsert{
		Link:              item.link,
		By:                audit.ActorOf(p),
		ReplaceAnyDeleted: authz.Can(p, authz.ReuseDeletedCodes),
		Reuse:             item.request.Reuse,
	}
	if find := item.request.FindExisting; find != nil {
		insert.Accepts = func(existing *link.Link) bool { return find.accepts(existing, item.link) }
	}
	return insert
}
