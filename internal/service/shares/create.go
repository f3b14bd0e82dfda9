package shares

import (
	"context"
	"strings"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/share"
	"atajo/internal/core/validate"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/links"
)

// Request asks for a new share, of either a link or a tag.
type Request struct {
	Link link.Ref

	Tag   string
	Owner string // of the tag's links; empty for the principal's own

	Name      string
	ExpiresAt time.Time // zero for when the principal's key expires, which may be never
}

// Create returns a new share and its secret URL, which cannot be read again.
func (s *Service) Create(ctx context.Context, p auth.Principal, request Request) (*share.Share, string, error) {
	created, err := s.Plan(ctx, p, request)
	if err != nil {
		return nil, "", err
	}
	secret := auth.NewToken()
	if err := s.db.Shares.Create(ctx, audit.ActorOf(p), created, auth.HashSecret(secret)); err != nil {
		return nil, "", err
	}
	return created, s.config.Domains.BaseURL().String() + share.Path + secret, nil
}

// Plan checks a request, and returns the share that Create would store for it.
func (s *Service) Plan(ctx context.Context, p auth.Principal, request Request) (*share.Share, error) {
	if err := authz.Authorize(p, authz.ManageShares); err != nil {
		return nil, err
	}
	request.Tag = strings.TrimSpace(request.Tag)
	if err := request.check(); err != nil {
		return nil, err
	}
	expiresAt, err := expiryFor(p, request.ExpiresAt)
	if err != nil {
		return nil, err
	}

	planned := &share.Share{Name: strings.TrimSpace(request.Name), Maker: authz.ShareMaker(p), ExpiresAt: expiresAt}
	if request.Tag != "" {
		err = s.setTag(ctx, p, planned, request)
	} else {
		err = s.setLink(ctx, p, planned, request.Link)
	}
	if err != nil {
		return nil, err
	}
	if planned.Owner.Suspended {
		return nil, errs.Conflict("", "%q is suspended, so the share would not work", planned.Owner.Name)
	}
	return planned, nil
}

func (r Request) check() error {
	hasCode := r.Link.Code != ""
	hasTag := r.Tag != ""
	switch {
	case !hasCode && !hasTag:
		return errs.Invalid("code", "is required, unless a tag is given")
	case hasCode && hasTag:
		return errs.Invalid("tag", "a share shows one link or one tag; leave out the code or the tag")
	case hasCode && r.Owner != "":
		return errs.Invalid("owner", "goes only with a tag; the share of a link belongs to the link's owner")
	case hasTag && r.Link.Domain != "":
		return errs.Invalid("domain", "goes only with a code; the share of a tag covers all domains")
	}
	if err := validate.Line("tag", r.Tag, links.MaxTagLength); err != nil {
		return err
	}
	return validate.Line("name", r.Name, share.MaxNameLength)
}

func expiryFor(p auth.Principal, wanted time.Time) (time.Time, error) {
	if wanted.IsZero() {
		return p.KeyLimits.ExpiresAt, nil
	}
	expiresAt, err := accounts.CleanExpiry("share", wanted)
	if err != nil {
		return time.Time{}, err
	}
	return expiresAt, authz.AuthorizeShareExpiry(p, expiresAt)
}

func (s *Service) setLink(ctx context.Context, p auth.Principal, planned *share.Share, ref link.Ref) error {
	l, err := s.config.Links.Get(ctx, p, ref)
	if err != nil {
		return err
	}
	if l.Owner == auth.NoOwner {
		return errs.Conflict("", "this link has no owner for the share to belong to; move it to a user or a team first")
	}
	planned.LinkID = l.ID
	planned.Link = link.Ref{Domain: l.DomainName, Code: l.Code}
	planned.Owner, err = s.config.Owners.Authorize(ctx, p, authz.ManageShares, l.OwnerName)
	return err
}

func (s *Service) setTag(ctx context.Context, p auth.Principal, planned *share.Share, request Request) error {
	owner, err := s.config.Owners.Authorize(ctx, p, authz.ManageShares, request.Owner)
	if err != nil {
		return err
	}
	if err := s.config.Stats.RequireLog("tag"); err != nil {
		return err
	}
	_, hasNoLinks, err := s.db.Tags.LinkIDs(ctx, auth.OwnedBy(owner.ID), []string{request.Tag}, 0)
	if err != nil {
		return err
	}
	if hasNoLinks {
		return errs.Invalid("tag", "no link of %q has the tag %q; check its spelling and its owner",
			owner.Name, request.Tag)
	}
	planned.Owner = owner
	planned.Tag = request.Tag
	return nil
}
