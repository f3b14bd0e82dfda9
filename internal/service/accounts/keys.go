package accounts

import (
	"cmp"
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/core/validate"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/storage/sqldb"
)

// Keys manages and authenticates API keys. It is safe for concurrent use.
type Keys struct {
	db     *sqldb.DB
	caches *caches.Caches
	users  *Users
	owners *Owners
}

// NewKeys returns the service for API keys.
func NewKeys(db *sqldb.DB, caches *caches.Caches, users *Users) *Keys {
	return &Keys{db: db, caches: caches, users: users, owners: NewOwners(db)}
}

// Authenticate returns the principal that a key's secret stands for, or the anonymous one if the secret is empty.
func (s *Keys) Authenticate(ctx context.Context, secret string) (auth.Principal, error) {
	if secret == "" {
		return auth.Principal{}, nil
	}
	identity, err := s.db.Keys.Identify(ctx, auth.HashSecret(secret))
	if err != nil {
		return auth.Principal{}, err
	}
	return principalOf(ctx, s.caches, identity)
}

// KeyRequest asks for a new key.
type KeyRequest struct {
	User  string // empty for the principal's own user
	Name  string
	Scope auth.Scope // empty for write
}

// Create returns a new key and its secret, which cannot be read again. The key is never stronger than the
// principal's own, nor than its user's role allows.
func (s *Keys) Create(ctx context.Context, p auth.Principal, request KeyRequest) (auth.Key, string, error) {
	request.Scope = cmp.Or(request.Scope, auth.ScopeWrite)
	if err := checkKeyRequest(p, request); err != nil {
		return auth.Key{}, "", err
	}
	user, err := s.holder(ctx, p, request.User)
	if err != nil {
		return auth.Key{}, "", err
	}
	if err := authz.AuthorizeKeyHolder(user, request.Scope); err != nil {
		return auth.Key{}, "", err
	}

	secret := auth.NewSecret()
	key, err := s.db.Keys.Create(ctx, audit.ActorOf(p), user, request.Name, request.Scope, auth.HashSecret(secret))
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

// holder returns the user whom a new key is for.
func (s *Keys) holder(ctx context.Context, p auth.Principal, name string) (auth.Account, error) {
	if name == "" || isSelf(p, name) {
		return p.Account, nil
	}
	user, err := s.users.Get(ctx, p, name)
	if errs.KindOf(err) == errs.KindNotFound {
		return auth.Account{}, errs.Invalid("user", "there is no user named %.80q; create the user first", name)
	}
	return user, err
}

// List returns a page of the keys that the principal may see, oldest first. If userName is not empty, it lists only
// that user's.
func (s *Keys) List(
	ctx context.Context, p auth.Principal, userName string, request paging.Request,
) (paging.Page[auth.Key], error) {
	if err := authz.Authorize(p, authz.ManageKeys); err != nil {
		return paging.Page[auth.Key]{}, err
	}
	owners, err := s.owners.SelectOrNone(ctx, p, userName)
	if err != nil {
		return paging.Page[auth.Key]{}, err
	}
	if !authz.CanFor(p, authz.ManageKeys, owners.OwnerID()) {
		owners = auth.Owners{}
	}
	list := paging.List[auth.Key, int64]{
		Name:  "keys",
		Key:   func(k auth.Key) int64 { return k.ID },
		Fetch: func(after int64, limit int) ([]auth.Key, error) { return s.db.Keys.List(ctx, owners, after, limit) },
		FetchBefore: func(before int64, limit int) ([]auth.Key, error) {
			return s.db.Keys.ListBefore(ctx, owners, before, limit)
		},
	}
	return list.Page(request)
}

// Get returns a key that the principal may see.
func (s *Keys) Get(ctx context.Context, p auth.Principal, id int64) (auth.Key, error) {
	if err := authz.Authorize(p, authz.ManageKeys); err != nil {
		return auth.Key{}, err
	}
	key, found, err := s.db.Keys.Find(ctx, id)
	if err != nil {
		return auth.Key{}, err
	}
	if !found || !authz.CanFor(p, authz.ManageKeys, key.UserID) {
		return auth.Key{}, errs.NotFound("there is no key with the ID %d", id)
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
	created, err := s.db.Users.CreateFirstAdmin(ctx, auth.HashSecret(secret))
	if err != nil || !created {
		return "", err
	}
	return secret, nil
}
