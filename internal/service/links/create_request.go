package links

import (
	"context"
	"reflect"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/code"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
)

// CreateRequest asks for a new link.
type CreateRequest struct {
	Fields
	Alias   *string // nil for a generated code
	Domain  string  // empty for the default domain
	Private bool    // gives the link a random code that is too long to guess

	// Reuse returns the owner's existing plain link to the same target, if there is one and the request is for a
	// plain link too.
	Reuse bool
	// FindExisting, if not nil, does the same for links with options.
	FindExisting *FindExisting
}

// FindExisting is Shlink's findIfExists. It asks for a working link of the owner's that has the target, alias,
// options and tags of the request, in place of a new one. Concurrent requests get the same link.
type FindExisting struct {
	// AnyForwardQuery is for a request that does not say whether to forward the query.
	AnyForwardQuery bool
}

// accepts reports whether an existing link can be returned in place of the wanted one. The database has already
// matched their owner, domain, target and alias.
func (f FindExisting) accepts(existing, wanted *link.Link) bool {
	if existing.Disabled || existing.Locked || existing.ExternalID != wanted.ExternalID {
		return false
	}
	if existing.Private() != wanted.Private() || !existing.ExpiresAt.Equal(wanted.ExpiresAt) {
		return false
	}
	for _, tag := range wanted.Tags {
		if !slices.Contains(existing.Tags, tag) {
			return false
		}
	}
	wantedOptions := wanted.Opts()
	if f.AnyForwardQuery {
		wantedOptions.ForwardQuery = existing.Opts().ForwardQuery
	}
	return reflect.DeepEqual(existing.Opts(), wantedOptions)
}

// build checks a request, and returns its link, which has no ID yet.
func (s *Service) build(
	ctx context.Context, p auth.Principal, request CreateRequest, now time.Time,
) (*link.Link, error) {
	if err := checkBeforeHashing(p, request); err != nil {
		return nil, err
	}
	owner, err := s.ownerOfNewLink(ctx, p, request.Owner)
	if err != nil {
		return nil, err
	}
	if owner.Deactivated {
		return nil, errs.Conflict("owner", "%q is deactivated; choose another", owner.Name)
	}
	l := &link.Link{
		Route:     link.Route{Kind: link.Generated, Owner: owner.ID},
		OwnerName: owner.Name,
		CreatedAt: now,
		CreatedBy: creatorName(p),
		Version:   1,
		UpdatedAt: now,
	}
	validator := s.config.Validator
	if err := validator.SetDomain(l, request.Domain); err != nil {
		return nil, err
	}
	passwordHash, err := s.hashPassword(ctx, p, request.Fields)
	if err != nil {
		return nil, err
	}
	policy := s.config.Caches.Policy()
	if err := validator.Apply(policy, request.Fields, passwordHash, l); err != nil {
		return nil, err
	}
	if err := rejectPastDeletion(&link.Link{}, l); err != nil {
		return nil, err
	}
	if l.Status(now) == link.StatusExpired {
		return nil, errs.Invalid("expiresAt", "is in the past, so the link would never work; give a later time or none")
	}
	if err := setRequestedCode(l, request); err != nil {
		return nil, err
	}
	if usesFeatures(l, request) {
		if err := authz.AuthorizeLinkFeatures(p); err != nil {
			return nil, err
		}
	}
	if err := validator.rejectIneffective(policy, request.Fields, &link.Link{}, l); err != nil {
		return nil, err
	}
	if err := CheckForwardedPath(ctx, s.config.DB, p, "alias", l); err != nil {
		return nil, err
	}
	return l, nil
}

// creatorName returns the CreatedBy of a principal's new links.
func creatorName(p auth.Principal) string {
	if p.Anonymous() {
		return ""
	}
	return audit.ActorOf(p).Name
}

// ownerOfNewLink returns the account that a request names, or else the principal's own.
func (s *Service) ownerOfNewLink(ctx context.Context, p auth.Principal, name *string) (auth.Account, error) {
	if name == nil || *name == "" {
		return p.Account, nil
	}
	if err := authz.AuthorizeLinkFeatures(p); err != nil {
		return auth.Account{}, err
	}
	return s.config.Owners.Authorize(ctx, p, authz.CreateLinks, *name)
}

// checkBeforeHashing holds the checks that come first, above all so that an anonymous request cannot cost a hash.
func checkBeforeHashing(p auth.Principal, request CreateRequest) error {
	if request.URL == nil {
		return errs.Invalid("url", "is required; give the address that the link leads to")
	}
	if request.Private && request.Alias != nil {
		return errs.Invalid("private", "gives the link a random code, so it cannot have an alias too")
	}
	if request.setsPassword() {
		if err := authz.AuthorizeLinkFeatures(p); err != nil {
			return err
		}
	}
	return authorizeFields(p, request.Fields)
}

// setRequestedCode sets an alias or a private code. Any other link gets its code from the Allocator.
func setRequestedCode(l *link.Link, request CreateRequest) error {
	switch {
	case request.Alias != nil:
		if err := link.CheckAlias(*request.Alias); err != nil {
			return err
		}
		l.Kind = link.Alias
		l.Code = *request.Alias
	case request.Private:
		// A link is private by the length of its code. The Allocator sees that, and draws a new code for each try.
		l.Code = code.Random(link.PrivateLength)
	}
	return nil
}

// usesFeatures reports whether a request asks for more than a target, a title and an expiry.
func usesFeatures(l *link.Link, request CreateRequest) bool {
	return l.Code != "" || len(l.Tags) > 0 || l.Options != nil || l.Domain != link.DefaultDomain ||
		l.ExternalID != "" || request.Reuse || request.FindExisting != nil
}
