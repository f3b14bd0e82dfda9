// Package links creates, reads, edits, deletes and lists links. It holds the rules for what a link may contain, so
// that the API, the dashboard, the command line and imports cannot disagree.
package links

import (
	"context"
	"sync/atomic"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/service/domains"
	"atajo/internal/service/idempotency"
	"atajo/internal/service/passwords"
	"atajo/internal/storage/sqldb"
)

// Config is what a Service needs.
type Config struct {
	DB        *sqldb.DB
	Caches    *caches.Caches
	Domains   *domains.Service
	Owners    *accounts.Owners
	Hasher    *passwords.Hasher
	Validator *Validator
	Allocator *Allocator

	IdempotencyKeys *idempotency.Keys

	RateLimits     *RateLimits
	AllowAnonymous bool // anybody may create plain links
}

// Service is safe for concurrent use.
type Service struct {
	config     Config
	bulkPacer  *pacer
	bulkSlots  *ratelimit.Slots // by account
	isStopping atomic.Bool
}

// New returns a Service.
func New(config Config) *Service {
	return &Service{
		config:    config,
		bulkPacer: newPacer(),
		bulkSlots: ratelimit.NewSlots(maxBulksPerUser, maxWaitingBulksPerUser),
	}
}

// Get returns a link. A link that the principal may not see is link.ErrNotFound.
func (s *Service) Get(ctx context.Context, p auth.Principal, ref link.Ref) (*link.Link, error) {
	if err := authz.Authorize(p, authz.ReadLinks); err != nil {
		return nil, err
	}
	domainID, err := s.domainOf(ref)
	if err != nil {
		return nil, err
	}
	l, err := s.config.DB.Links.Find(ctx, domainID, ref.Code)
	if err != nil {
		return nil, err
	}
	if err := authz.AuthorizeLink(p, l); err != nil {
		return nil, err
	}
	return l, nil
}

// Edit changes all the given fields or, after an error, none.
func (s *Service) Edit(ctx context.Context, p auth.Principal, ref link.Ref, fields Fields) (*link.Link, error) {
	return s.EditIf(ctx, p, ref, fields, Unconditional)
}

// EditIf is Edit, but first calls precondition with the link as it is in the edit's transaction. If that returns an
// error, nothing changes and EditIf returns it.
func (s *Service) EditIf(
	ctx context.Context, p auth.Principal, ref link.Ref, fields Fields, precondition Precondition,
) (*link.Link, error) {
	if err := authz.Authorize(p, authz.EditLinks); err != nil {
		return nil, err
	}
	domainID, err := s.domainOf(ref)
	if err != nil {
		return nil, err
	}
	edit, err := s.prepareEdit(ctx, p, fields)
	if err != nil {
		return nil, err
	}
	edited, err := s.config.DB.Links.Update(ctx, audit.ActorOf(p), domainID, ref.Code, func(l *link.Link) error {
		return edit(l, precondition)
	})
	if err != nil {
		return nil, err
	}
	s.config.Caches.LinksChanged(ctx)
	return edited, nil
}

// editFunc checks that a link may be edited and meets a precondition, and then edits it in memory.
type editFunc func(*link.Link, Precondition) error

// prepareEdit does what is too slow for an edit's transaction, such as hashing a password, and returns the rest of the
// edit. That can be applied to any number of links.
func (s *Service) prepareEdit(ctx context.Context, p auth.Principal, fields Fields) (editFunc, error) {
	passwordHash, err := s.hashPassword(ctx, p, fields)
	if err != nil {
		return nil, err
	}
	move := s.prepareMove(ctx, p, fields.Owner)
	return func(l *link.Link, precondition Precondition) error {
		if err := authz.AuthorizeLinkChange(p, l); err != nil {
			return err
		}
		if err := authorizeFields(p, fields); err != nil {
			return err
		}
		if err := precondition(l); err != nil {
			return err
		}
		before := *l
		if err := move(l); err != nil {
			return err
		}
		policy := s.config.Caches.Policy()
		if err := s.config.Validator.Apply(policy, fields, passwordHash, l); err != nil {
			return err
		}
		if err := rejectPastDeletion(&before, l); err != nil {
			return err
		}
		return s.config.Validator.rejectIneffective(policy, fields, &before, l)
	}, nil
}

// prepareMove looks up the new owner of a link, which cannot be done in the edit's transaction, and returns the step
// that gives the link to them. Errors are left to that step: anybody who may edit a link may name its present owner.
func (s *Service) prepareMove(ctx context.Context, p auth.Principal, ownerName *string) func(*link.Link) error {
	if ownerName == nil {
		return func(*link.Link) error { return nil }
	}
	recipient, recipientErr := s.config.Owners.Recipient(ctx, p, *ownerName)
	return func(l *link.Link) error {
		if link.Fold(*ownerName) == link.Fold(l.OwnerName) {
			return nil
		}
		if err := authz.AuthorizeLinkMove(p, l); err != nil {
			return err
		}
		if recipientErr != nil {
			return recipientErr
		}
		l.Owner = recipient.ID
		l.OwnerName = recipient.Name
		return nil
	}
}

// Delete deletes a link. Its code stays reserved: only its owner or an admin can use it again.
func (s *Service) Delete(ctx context.Context, p auth.Principal, ref link.Ref) error {
	return s.DeleteIf(ctx, p, ref, Unconditional)
}

// DeleteIf is Delete with a precondition, as for EditIf.
func (s *Service) DeleteIf(ctx context.Context, p auth.Principal, ref link.Ref, precondition Precondition) error {
	if err := authz.Authorize(p, authz.EditLinks); err != nil {
		return err
	}
	domainID, err := s.domainOf(ref)
	if err != nil {
		return err
	}
	allow := func(l *link.Link) error {
		if err := authz.AuthorizeLinkChange(p, l); err != nil {
			return err
		}
		return precondition(l)
	}
	if err := s.config.DB.Links.Delete(ctx, audit.ActorOf(p), domainID, ref.Code, allow); err != nil {
		return err
	}
	s.config.Caches.LinksChanged(ctx)
	return nil
}

// Status returns whether a link redirects now, and if it does not, why.
func (s *Service) Status(l *link.Link) link.Status {
	return s.config.Caches.Policy().Status(&l.Route, time.Now())
}

// BlocksOf returns the blocks that stop a link.
func (s *Service) BlocksOf(l *link.Link) []link.BlockMatch {
	return s.config.Caches.Policy().BlocksOfRoute(&l.Route)
}

// KnowsCountries reports whether the server can tell a visitor's country, which a new rule by country needs.
func (s *Service) KnowsCountries() bool { return !s.config.Validator.noCountries }

// VerifyPassword checks the password that a visitor has entered for a link. A wrong one is a Forbidden error.
func (s *Service) VerifyPassword(
	ctx context.Context, route *link.Route, from visitor.ClientAddress, password string,
) error {
	attempt := passwords.Attempt{Password: password, Hash: route.Opts().PasswordHash, From: from}
	correct, err := s.config.Hasher.VerifyLink(ctx, route.ID, attempt)
	if err != nil {
		return err
	}
	if !correct {
		return errs.Forbidden("that is not the password")
	}
	return nil
}

// domainOf returns the ID of a reference's domain. It also rejects a code that the database cannot be asked for.
func (s *Service) domainOf(ref link.Ref) (int64, error) {
	domain, err := s.config.Domains.Lookup(ref.Domain)
	if err != nil {
		return 0, err
	}
	if !link.Storable(ref.Code) {
		return 0, link.ErrNotFound
	}
	return domain.ID, nil
}

// hashPassword returns the hash to pass to Validator.Apply: nil if the password stays, and "" if it is removed.
func (s *Service) hashPassword(ctx context.Context, p auth.Principal, fields Fields) (*string, error) {
	if !fields.setsPassword() {
		return fields.Password, nil
	}
	hash, err := s.config.Hasher.Hash(ctx, p.Account.ID, *fields.Password)
	return &hash, err
}

// authorizeFields rejects a lock from a principal who may not set one. Anybody may send false, which then changes
// nothing, since they cannot edit a locked link.
func authorizeFields(p auth.Principal, fields Fields) error {
	if fields.Locked != nil && *fields.Locked {
		return authz.AuthorizeLock(p)
	}
	return nil
}
