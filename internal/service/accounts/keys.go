package accounts

import (
	"context"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/storage/sqldb"
)

// Keys manages and authenticates API keys. It is safe for concurrent use.
type Keys struct {
	db        *sqldb.DB
	caches    *caches.Caches
	users     *Users
	teams     *Teams
	owners    *Owners
	ownerRate ratelimit.Rate
	uses      *pendingKeyUses
}

// NewKeys returns the service for API keys. ownerRate is the limit on each owner's new links.
func NewKeys(db *sqldb.DB, caches *caches.Caches, users *Users, ownerRate ratelimit.Rate) *Keys {
	return &Keys{
		db:        db,
		caches:    caches,
		users:     users,
		teams:     NewTeams(db),
		owners:    NewOwners(db),
		ownerRate: ownerRate,
		uses:      newPendingKeyUses(),
	}
}

// Authenticate returns the principal that a key's secret stands for, or the anonymous one if the secret is empty.
// It notes the key's use for RecordUses.
func (s *Keys) Authenticate(ctx context.Context, secret string) (auth.Principal, error) {
	if secret == "" {
		return auth.Principal{}, nil
	}
	identity, err := s.db.Keys.Identify(ctx, auth.HashSecret(secret))
	if err != nil {
		return auth.Principal{}, err
	}
	p, err := principalOf(ctx, s.caches, identity)
	if err != nil {
		return auth.Principal{}, err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	if auth.IsNewKeyUse(identity.KeyLastUsedAt, now) {
		s.uses.add(sqldb.KeyUse{KeyID: p.KeyID, At: now, Prefix: auth.SecretPrefix(secret)})
	}
	return p, nil
}

// KeyFilter selects the keys of one user or of one team. The zero value selects everybody's for an admin, and
// otherwise the principal's own.
type KeyFilter struct {
	User string
	Team string
}

// List returns a page of the keys that the principal may see, oldest first.
func (s *Keys) List(
	ctx context.Context, p auth.Principal, filter KeyFilter, request paging.Request,
) (paging.Page[auth.Key], error) {
	if err := authz.Authorize(p, authz.ManageKeys); err != nil {
		return paging.Page[auth.Key]{}, err
	}
	owners, err := s.selectOwners(ctx, p, filter)
	if err != nil {
		return paging.Page[auth.Key]{}, err
	}
	list := paging.List[auth.Key, int64]{
		Name:  "keys",
		Key:   func(k auth.Key) int64 { return k.ID },
		Fetch: func(after int64, limit int) ([]auth.Key, error) { return s.db.Keys.List(ctx, owners, after, limit) },
		FetchBefore: func(before int64, limit int) ([]auth.Key, error) {
			return s.db.Keys.ListBefore(ctx, owners, before, limit)
		},
	}
	pending := s.uses.snapshot() // This comes first, so that a use which is recorded meanwhile is not missed.
	page, err := list.Page(request)
	pending.applyTo(page.Items)
	return page, err
}

func (s *Keys) selectOwners(ctx context.Context, p auth.Principal, filter KeyFilter) (auth.Owners, error) {
	switch {
	case filter.User != "" && filter.Team != "":
		return auth.Owners{}, errUserAndTeam()
	case filter.Team != "":
		team, err := s.teams.authorize(ctx, p, authz.ManageKeys, filter.Team)
		return auth.OwnedBy(team.ID), err
	case filter.User == "":
		return authz.DefaultOwners(p), nil
	}
	user, err := s.owners.Get(ctx, p, filter.User)
	switch {
	case errs.KindOf(err) == errs.KindNotFound:
		return auth.Owners{}, nil
	case user.IsTeam():
		return auth.Owners{}, errs.Invalid("user", "%q is a team; give it as the team instead", user.Name)
	default:
		return auth.OwnedBy(user.ID), err
	}
}

func errUserAndTeam() error {
	return errs.Invalid("team", "cannot be given together with a user; a key belongs to one or the other")
}

// UserKeys are the keys whose secrets a user has seen, or may have.
type UserKeys struct {
	Own []auth.Key
	// ForOthers are those that the user has made for teams and for other users.
	ForOthers []auth.Key
}

// OfUser returns all keys that a user has or has made, oldest first. It is for admins.
func (s *Keys) OfUser(ctx context.Context, p auth.Principal, user auth.Account) (UserKeys, error) {
	if err := authz.Authorize(p, authz.ManageUsers); err != nil {
		return UserKeys{}, err
	}
	pending := s.uses.snapshot()
	all, err := s.db.Keys.ListOfUser(ctx, user)
	pending.applyTo(all)
	var keys UserKeys
	for _, key := range all {
		if key.Account.ID == user.ID {
			keys.Own = append(keys.Own, key)
		} else {
			keys.ForOthers = append(keys.ForOthers, key)
		}
	}
	return keys, err
}

// Get returns a key that the principal may manage.
func (s *Keys) Get(ctx context.Context, p auth.Principal, id int64) (auth.Key, error) {
	if err := authz.Authorize(p, authz.ManageKeys); err != nil {
		return auth.Key{}, err
	}
	key, found, err := s.db.Keys.Find(ctx, id)
	if err != nil {
		return auth.Key{}, err
	}
	if !found || !authz.CanSee(p, key.Account.ID) {
		return auth.Key{}, errs.NotFound("there is no key with the ID %d", id)
	}
	if err := authz.AuthorizeFor(p, authz.ManageKeys, key.Account); err != nil {
		return auth.Key{}, err
	}
	return key, nil
}

// Revoke deletes a key, which then stops working at once on every node.
func (s *Keys) Revoke(ctx context.Context, p auth.Principal, id int64) error {
	key, err := s.Get(ctx, p, id)
	if err != nil {
		return err
	}
	if err := authz.AuthorizeRevokeKey(p, key); err != nil {
		return err
	}
	return s.db.Keys.Delete(ctx, audit.ActorOf(p), key)
}

// ConfigureAdminKey makes the secret from --admin-key a key of the admin user, unless it has been one before. It
// reports whether the key works: one that was revoked stays revoked.
func (s *Keys) ConfigureAdminKey(ctx context.Context, secret string) (works bool, err error) {
	return s.db.Keys.ConfigureAdminKey(ctx, auth.HashSecret(secret))
}

// CreateFirstAdmin creates the admin user with one key, and returns the key's secret. If the database has a user
// already, it does nothing and returns "".
func (s *Keys) CreateFirstAdmin(ctx context.Context) (string, error) {
	secret := auth.NewSecret()
	created, err := s.db.Users.CreateFirstAdmin(ctx, auth.HashSecret(secret), auth.SecretPrefix(secret))
	if err != nil || !created {
		return "", err
	}
	return secret, nil
}
