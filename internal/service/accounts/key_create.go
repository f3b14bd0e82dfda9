package accounts

import (
	"cmp"
	"context"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/authz"
)

// KeyRequest asks for a new key. It is for the principal's own user, unless User or Team is set.
type KeyRequest struct {
	User      string
	Team      string
	Name      string
	Scope     auth.Scope // empty for write
	ExpiresAt time.Time  // zero for when the principal's own key expires, which may be never
	RateLimit string     // such as "100/m"; empty for none
}

// Create returns a new key and its secret, which cannot be read again. The key is never stronger than the
// principal's own, nor than its account's role allows.
func (s *Keys) Create(ctx context.Context, p auth.Principal, request KeyRequest) (auth.Key, string, error) {
	request.Scope = cmp.Or(request.Scope, auth.ScopeWrite)
	if err := checkKeyRequest(p, request); err != nil {
		return auth.Key{}, "", err
	}
	holder, err := s.holder(ctx, p, request)
	if err != nil {
		return auth.Key{}, "", err
	}
	if err := authz.AuthorizeKeyHolder(holder, request.Scope); err != nil {
		return auth.Key{}, "", err
	}
	limits, err := s.limitsFor(p, request)
	if err != nil {
		return auth.Key{}, "", err
	}

	secret := auth.NewSecret()
	key := auth.Key{
		Account:   holder,
		Name:      request.Name,
		Scope:     request.Scope,
		Prefix:    auth.SecretPrefix(secret),
		KeyLimits: limits,
	}
	key, err = s.db.Keys.Create(ctx, audit.ActorOf(p), key, auth.HashSecret(secret))
	if err != nil {
		return auth.Key{}, "", err
	}
	return key, secret, nil
}

func checkKeyRequest(p auth.Principal, request KeyRequest) error {
	if err := authz.Authorize(p, authz.ManageKeys); err != nil {
		return err
	}
	if err := validate.Line("name", request.Name, MaxNameLength); err != nil {
		return err
	}
	if !request.Scope.Valid() {
		return errs.Invalid("scope", "%.80q is not a scope; use create, read, write or admin", request.Scope)
	}
	return authz.AuthorizeNewKey(p, request.Scope)
}

// holder returns the user or the team that a new key is for.
func (s *Keys) holder(ctx context.Context, p auth.Principal, request KeyRequest) (auth.Account, error) {
	switch {
	case request.User != "" && request.Team != "":
		return auth.Account{}, errUserAndTeam()
	case request.Team != "":
		team, err := s.teams.authorize(ctx, p, authz.ManageKeys, request.Team)
		if errs.KindOf(err) == errs.KindNotFound && authz.Can(p, authz.ManageTeams) {
			return auth.Account{}, errs.Invalid("team", "%s; create the team first", err)
		}
		return team, err
	case request.User == "" || isSelf(p, request.User):
		return p.Account, nil
	}
	user, err := s.users.Get(ctx, p, request.User)
	if errs.KindOf(err) == errs.KindNotFound {
		return auth.Account{}, errs.Invalid("user", "there is no user named %.80q; create the user first", request.User)
	}
	return user, err
}

// limitsFor checks the limits that a request asks for, and returns those that the new key gets.
func (s *Keys) limitsFor(p auth.Principal, request KeyRequest) (auth.KeyLimits, error) {
	expiresAt, err := expiryFor(p, request.ExpiresAt)
	if err != nil || request.RateLimit == "" {
		return auth.KeyLimits{ExpiresAt: expiresAt}, err
	}

	rate, err := ratelimit.ParseRate(request.RateLimit)
	replaces := authz.Can(p, authz.RaiseRateLimits)
	switch {
	case err != nil:
		return auth.KeyLimits{}, errs.Invalid("rateLimit", "%s", err)
	case !request.Scope.Includes(auth.ScopeCreate):
		return auth.KeyLimits{}, errs.Invalid("rateLimit",
			"is a limit on new links, which a key with the %s scope cannot create; leave it out", request.Scope)
	case !replaces && rate.Off():
		return auth.KeyLimits{}, errs.Invalid("rateLimit",
			"only an admin can turn a key's limit off; leave it out for a key without a limit of its own")
	case !replaces && rate.Exceeds(s.ownerRate):
		return auth.KeyLimits{}, errs.Invalid("rateLimit",
			"%s would have no effect, because each owner is limited to %s; give a lower limit, or ask an admin for "+
				"the key", rate, s.ownerRate)
	default:
		return auth.KeyLimits{ExpiresAt: expiresAt, RateLimit: rate.String(), ReplacesOwnerLimit: replaces}, nil
	}
}

func expiryFor(p auth.Principal, wanted time.Time) (time.Time, error) {
	if wanted.IsZero() {
		return p.KeyLimits.ExpiresAt, nil
	}
	expiresAt, err := CleanExpiry("key", wanted)
	if err != nil {
		return time.Time{}, err
	}
	return expiresAt, authz.AuthorizeKeyExpiry(p, expiresAt)
}

// CleanExpiry checks the expiresAt of a new secret, such as a "key" or a "share", and returns it as it is stored.
func CleanExpiry(kind string, wanted time.Time) (time.Time, error) {
	wanted = wanted.UTC().Truncate(time.Millisecond)
	switch {
	case !wanted.After(time.Now()):
		return time.Time{}, errs.Invalid("expiresAt",
			"is in the past, so the %s would never work; give a later time or none", kind)
	case !link.TimeInRange(wanted):
		return time.Time{}, errs.Invalid("expiresAt", "is after the year 9999; give an earlier time or none")
	default:
		return wanted, nil
	}
}
