package authz

import (
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/share"
)

// ShareMaker returns the principal on whose access a new share depends. For the command line, which speaks for nobody
// in particular, that is the anonymous one.
func ShareMaker(p auth.Principal) auth.Principal {
	if p.FrontEnd == auth.FrontEndCLI {
		return auth.Principal{}
	}
	return p
}

// AuthorizeShareExpiry returns an error if a new share that expires at the given time would outlive the principal's
// key.
func AuthorizeShareExpiry(p auth.Principal, expiresAt time.Time) error {
	own := p.KeyLimits.ExpiresAt
	if !own.IsZero() && expiresAt.After(own) {
		return errs.Forbidden("this key expires at %s, and cannot make a share that expires later",
			own.Format(time.RFC3339))
	}
	return nil
}

// AuthorizeSharedPage returns an error that says why a share's address may not show its statistics at present.
//
// The maker of a share has seen its address. So it works only while they could read the statistics themselves, or
// taking somebody out of a team would not end their access.
func AuthorizeSharedPage(s *share.Share) error {
	maker := s.Maker.Account
	switch {
	case s.Owner.Suspended:
		return errs.Forbidden("its owner, %q, is suspended", s.Owner.Name)
	case s.Maker.Anonymous():
		return nil
	case maker.Suspended:
		return errs.Forbidden("%q made it, and is suspended", maker.Name)
	case maker.Deactivated:
		return errs.Forbidden("%q made it, and is deactivated", maker.Name)
	case !CanFor(s.Maker, ReadStats, s.Owner.ID):
		return errs.Forbidden("%q made it, and may no longer see the links of %q", maker.Name, s.Owner.Name)
	default:
		return nil
	}
}
