package manage

import (
	"cmp"
	"context"
	"errors"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// Limits on one call that creates links.
const (
	MaxBatch          = 1000
	MaxBatchPasswords = 20 // each takes a slow hash
)

// NewLink asks for a link.
type NewLink struct {
	Fields
	Alias   *string // nil for a generated code
	Domain  string  // empty for the default domain
	Private bool    // a code that is too long to guess
	// Reuse returns the caller's plain link to the same target instead, if there
	// is one and the request is for a plain link too.
	Reuse bool
	Find  *Find // may be nil
}

// Result is the outcome for one link of a batch: the link, or why there is none.
type Result struct {
	Link   *link.Link
	Reused bool
	Err    error

	reuse bool
	find  *Find
}

// CreateLink returns the new link once it is durable.
func (m *Manager) CreateLink(ctx context.Context, c auth.Principal, request NewLink) (*link.Link, error) {
	results, err := m.CreateLinks(ctx, c, []NewLink{request})
	if err != nil {
		return nil, err
	}
	return results[0].Link, results[0].Err
}

// MayCreate refuses a caller who can create no link at all.
func (m *Manager) MayCreate(c auth.Principal) error {
	if c.Anonymous() && m.config.Anonymous {
		return nil
	}
	return Require(c, auth.ScopeCreate)
}

// CheckBatchSize refuses a batch of n links if that is too many.
func CheckBatchSize(n int) error {
	if n > MaxBatch {
		return errs.Invalid("links", "there are %d; send at most %d at once", n, MaxBatch)
	}
	return nil
}

// CreateLinks returns a result for each request, in order. A refused link does
// not stop the others, but the rate limit admits all or none.
func (m *Manager) CreateLinks(ctx context.Context, c auth.Principal, requests []NewLink) ([]Result, error) {
	if err := m.MayCreate(c); err != nil {
		return nil, err
	}
	if err := CheckBatchSize(len(requests)); err != nil {
		return nil, err
	}

	results := make([]Result, len(requests))
	var valid []*Result
	createdAt, passwords := stored(time.Now()), 0
	for i, request := range requests {
		r := &results[i]
		if request.Password != nil && *request.Password != "" {
			if passwords++; passwords > MaxBatchPasswords {
				r.Err = errs.Invalid("password", "a batch takes %d links with a password; send this one in another", MaxBatchPasswords)
				continue
			}
		}
		if r.Link, r.Err = m.draft(ctx, c, request, createdAt); r.Err == nil {
			r.reuse, r.find = request.Reuse, request.Find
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
func (m *Manager) draft(ctx context.Context, c auth.Principal, request NewLink, createdAt time.Time) (*link.Link, error) {
	l := &link.Link{Route: link.Route{Kind: link.Generated, Owner: c.User.ID}, OwnerName: c.User.Name, CreatedAt: createdAt}
	needsKey := errs.Forbidden("without an API key a link takes only url, title and expiresAt")
	switch {
	case request.URL == nil:
		return nil, errs.Invalid("url", "is required; give the address that the link leads to")
	case request.Private && request.Alias != nil:
		return nil, errs.Invalid("private", "gives the link a random code, so it cannot have an alias too")
	case c.Anonymous() && request.Password != nil && *request.Password != "":
		return nil, needsKey
	}
	if err := cmp.Or(mayLock(c, request.Fields), m.place(l, request.Domain), m.hashPassword(ctx, &request.OptionFields)); err != nil {
		return nil, err
	}
	if err := m.apply(m.policy(), request.Fields, l); err != nil {
		return nil, err
	}
	if l.Status(createdAt) == link.StatusExpired {
		return nil, errs.Invalid("expiresAt", "is in the past, so the link would never work; give a later time or none")
	}
	if request.Alias != nil {
		if err := link.CheckAlias(*request.Alias); err != nil {
			return nil, err
		}
		l.Kind, l.Code = link.Alias, *request.Alias
	}
	if request.Private {
		l.Code = code.Random(link.PrivateLength)
	}
	reuses := request.Reuse || request.Find != nil
	if c.Anonymous() && (l.Code != "" || len(l.Tags) > 0 || l.Options != nil || l.Domain != link.DefaultDomain || reuses) {
		return nil, needsKey
	}
	if err := m.checkEffect(request.Fields, &link.Link{}, l); err != nil {
		return nil, err
	}
	return l, nil
}

// place puts a new link on the named domain.
func (m *Manager) place(l *link.Link, domain string) error {
	d, err := m.domainIn(m.policy(), domain)
	if err != nil {
		return errs.Invalid("domain", "%s; an admin must add it first", err)
	}
	if l.Domain = d.ID; d.ID != link.DefaultDomain {
		l.DomainName = d.Name
	}
	return nil
}

// insert gives the links IDs and stores them. It returns those to try again.
func (m *Manager) insert(ctx context.Context, c auth.Principal, pending []*Result) (retry []*Result, err error) {
	drafts := make([]*sqldb.LinkInsert, len(pending))
	for i, r := range pending {
		if err := m.identify(ctx, r.Link); err != nil {
			return nil, err
		}
		drafts[i] = &sqldb.LinkInsert{Link: r.Link, ReplaceAnyDeleted: c.Admin(), Reuse: r.reuse}
		if r.find != nil {
			drafts[i].Accepts = func(l *link.Link) bool { return r.find.accepts(l, r.Link) }
		}
	}
	if err := m.store.Links.Create(ctx, drafts); err != nil {
		return nil, err
	}

	newAlias := false
	for i, r := range pending {
		switch isAlias := r.Link.Kind == link.Alias; {
		case drafts[i].DomainDeleted:
			*r = Result{Err: errs.Invalid("domain", "%s has just been deleted", r.Link.DomainName)}
		case drafts[i].Reused != nil:
			*r = Result{Link: reusedAs(c, drafts[i].Reused), Reused: true}
		case !drafts[i].Taken:
			newAlias = newAlias || isAlias
			if m.config.Resolver != nil {
				m.config.Resolver.Created(drafts[i].Stored)
			}
		case isAlias:
			*r = Result{Err: errs.Conflict("alias", "%q is taken; choose another", r.Link.Code)}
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
	if l.Private() {
		l.Code = code.Random(link.PrivateLength)
		return nil
	}
	if l.Code, err = m.encoder.Encode(l.ID); errors.Is(err, code.ErrExhausted) {
		return errs.Unavailable("all codes of %d characters are used up; the operator must raise --code-length", m.config.CodeLength)
	}
	return err
}
