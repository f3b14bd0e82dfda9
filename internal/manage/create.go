package manage

import (
	"context"
	"errors"
	"time"

	"atajo/internal/auth"
	"atajo/internal/code"
	"atajo/internal/link"
	"atajo/internal/store"
)

// MaxBatch is the most links that one call creates.
const MaxBatch = 1000

// NewLink asks for a link.
type NewLink struct {
	Fields
	Alias *string // nil for a generated code
}

// Result is the outcome for one link of a batch: the link, or why there is none.
type Result struct {
	Link *link.Link
	Err  error
}

// CreateLink returns the new link once it is durable.
func (m *Manager) CreateLink(ctx context.Context, c auth.Caller, request NewLink) (*link.Link, error) {
	results, err := m.CreateLinks(ctx, c, []NewLink{request})
	if err != nil {
		return nil, err
	}
	return results[0].Link, results[0].Err
}

// MayCreate refuses a caller who can create no link at all.
func (m *Manager) MayCreate(c auth.Caller) error {
	if c.Anonymous() && m.config.Anonymous {
		return nil
	}
	return Require(c, auth.ScopeCreate)
}

// CheckBatchSize refuses a batch of n links if that is too many.
func CheckBatchSize(n int) error {
	if n > MaxBatch {
		return link.Invalid("links", "there are %d; send at most %d at once", n, MaxBatch)
	}
	return nil
}

// CreateLinks returns a result for each request, in order. A refused link does
// not stop the others, but the rate limit admits all or none.
func (m *Manager) CreateLinks(ctx context.Context, c auth.Caller, requests []NewLink) ([]Result, error) {
	if err := m.MayCreate(c); err != nil {
		return nil, err
	}
	if err := CheckBatchSize(len(requests)); err != nil {
		return nil, err
	}

	results := make([]Result, len(requests))
	var valid []*Result
	createdAt := now()
	for i, request := range requests {
		r := &results[i]
		if r.Link, r.Err = m.draft(c, request, createdAt); r.Err == nil {
			valid = append(valid, r)
		}
	}
	if err := m.spend(ctx, c, len(valid)); err != nil {
		return nil, err
	}

	// A generated code can be taken, by an alias or an import. Its link then
	// moves to the next ID.
	for first := true; len(valid) > 0; first = false {
		retry, err := m.insert(ctx, c, valid)
		if err != nil && first {
			return nil, err
		}
		if err != nil { // others are already stored, and must be reported
			for _, r := range valid {
				*r = Result{Err: err}
			}
		}
		valid = retry
	}
	return results, nil
}

// draft checks a request, and returns its link without an ID.
func (m *Manager) draft(c auth.Caller, request NewLink, createdAt time.Time) (*link.Link, error) {
	l := &link.Link{Route: link.Route{Kind: link.Generated, Owner: c.User.ID}, OwnerName: c.User.Name, CreatedAt: createdAt}
	if request.URL == nil {
		return nil, link.Invalid("url", "is required; give the address that the link leads to")
	}
	if err := m.apply(request.Fields, l); err != nil {
		return nil, err
	}
	if l.Status(createdAt) == link.StatusExpired {
		return nil, link.Invalid("expiresAt", "is in the past, so the link would never work; give a later time or none")
	}
	if request.Alias != nil {
		if err := link.CheckAlias(*request.Alias); err != nil {
			return nil, err
		}
		l.Kind, l.Code = link.Alias, *request.Alias
	}
	if c.Anonymous() && (l.Kind != link.Generated || len(l.Tags) > 0) {
		return nil, link.Forbidden("without an API key a link takes only url, title and expiresAt")
	}
	return l, nil
}

// insert gives the links IDs and stores them. It returns those to try again.
func (m *Manager) insert(ctx context.Context, c auth.Caller, pending []*Result) (retry []*Result, err error) {
	drafts := make([]*store.Draft, len(pending))
	for i, r := range pending {
		if err := m.identify(ctx, r.Link); err != nil {
			return nil, err
		}
		drafts[i] = &store.Draft{Link: r.Link, Admin: c.Admin()}
	}
	if err := m.store.CreateLinks(ctx, drafts); err != nil {
		return nil, err
	}

	newAlias := false
	for i, r := range pending {
		switch isAlias := r.Link.Kind == link.Alias; {
		case !drafts[i].Taken:
			newAlias = newAlias || isAlias
			if m.config.Resolver != nil {
				m.config.Resolver.Created(drafts[i].Stored)
			}
		case isAlias:
			*r = Result{Err: link.Conflict("alias", "%q is taken; choose another", r.Link.Code)}
		default:
			retry = append(retry, r)
		}
	}
	if newAlias { // its 404 may be cached
		m.changed(ctx)
	}
	return retry, nil
}

func (m *Manager) identify(ctx context.Context, l *link.Link) (err error) {
	if l.ID, err = m.ids.take(ctx); err != nil || l.Kind != link.Generated {
		return err
	}
	if l.Code, err = m.encoder.Encode(l.ID); errors.Is(err, code.ErrExhausted) {
		return link.Unavailable("all codes of %d characters are used up; the operator must raise --code-length", m.config.CodeLength)
	}
	return err
}
