package sqldb

import (
	"context"
	"database/sql"
	"errors"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// FindByIdentity returns the user who has an external identity, and whether there is one.
func (s *UserStore) FindByIdentity(
	ctx context.Context, identity auth.ExternalIdentity,
) (user auth.Account, found bool, err error) {
	return findByIdentity(ctx, s.auth, identity)
}

func findByIdentity(ctx context.Context, q querier, identity auth.ExternalIdentity) (auth.Account, bool, error) {
	// The last condition is that of the index.
	user, err := scanAccount(q.QueryRowContext(ctx,
		`SELECT `+accountColumns+` FROM users u WHERE u.issuer = $1 AND u.subject = $2 AND u.issuer <> ''`,
		identity.Issuer, identity.Subject))
	if errors.Is(err, sql.ErrNoRows) {
		return auth.Account{}, false, nil
	}
	return user, err == nil, wrap("read user", err)
}

// IdentifyExternal returns the principal of the user who has an external identity, or the anonymous one.
func (s *UserStore) IdentifyExternal(ctx context.Context, identity auth.ExternalIdentity) (auth.Principal, error) {
	row := s.auth.QueryRowContext(ctx, `
		SELECT `+accountColumns+`, `+membershipsColumn+` FROM users u
		WHERE u.issuer = $1 AND u.subject = $2 AND u.issuer <> ''`, identity.Issuer, identity.Subject)
	var teams membershipList
	user, err := scanAccountAnd(row, &teams)
	if errors.Is(err, sql.ErrNoRows) {
		return auth.Principal{}, nil
	}
	if err != nil {
		return auth.Principal{}, wrap("read user", err)
	}
	principal := auth.NewPrincipal(user, user.Role.Scope())
	principal.Teams = teams
	return principal, nil
}

// CreateWithIdentity adds a user who has an external identity, under the first of the names that is free. If the
// identity has got a user meanwhile, it returns that one.
func (s *UserStore) CreateWithIdentity(
	ctx context.Context, identity auth.ExternalIdentity, names []string, role auth.Role,
) (auth.Account, error) {
	var user auth.Account
	key := retryKey{operation: "create user", name: identity.Subject}
	err := s.withFeedLock(ctx, key, func(tx *changeTx) (err error) {
		var found bool
		user, found, err = findByIdentity(ctx, tx, identity)
		if err != nil || found {
			return err
		}
		for _, name := range names {
			user, err = insertAccount(ctx, tx, audit.Server(), name, role)
			if errs.KindOf(err) != errs.KindConflict {
				break
			}
		}
		if err != nil {
			return err
		}
		return writeIdentity(ctx, tx, audit.Server(), &user, identity)
	})
	return user, err
}

// SetIdentity gives a user an external identity in place of any other, or removes theirs if it is zero. The sessions
// of the former identity end. It fails with a conflict if another user has the identity, or if the last admin could no
// longer sign in.
//
// If linkTokenHash is not nil, that must be a valid token of the user with PurposeLinkIdentity, and is used up.
func (s *UserStore) SetIdentity(
	ctx context.Context, by audit.Actor, name string, identity auth.ExternalIdentity, linkTokenHash []byte,
) (auth.Account, error) {
	var user UserDetails
	err := s.withFeedLock(ctx, accountRetryKey(name), func(tx *changeTx) (err error) {
		user, err = s.findDetails(ctx, tx, name)
		if err != nil {
			return err
		}
		if linkTokenHash != nil {
			if err := spendLinkToken(ctx, tx, user.ID, linkTokenHash); err != nil {
				return err
			}
		}
		if user.External == identity {
			return nil
		}
		if err := checkIdentityChange(ctx, tx, user, identity); err != nil {
			return err
		}
		return writeIdentity(ctx, tx, by, &user.Account, identity)
	})
	return user.Account, err
}

func spendLinkToken(ctx context.Context, tx *changeTx, userID int64, hash []byte) error {
	holder, err := identifyToken(ctx, tx, hash, PurposeLinkIdentity)
	if err != nil {
		return err
	}
	if holder.Account.ID != userID {
		return errs.Forbidden("the linking took too long, or was begun by another user; start again")
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM passes WHERE hash = $1`, hash)
	return wrap("delete token", err)
}

func checkIdentityChange(ctx context.Context, tx *changeTx, user UserDetails, identity auth.ExternalIdentity) error {
	holder, taken, err := findByIdentity(ctx, tx, identity)
	if err != nil {
		return err
	}
	if taken {
		return errs.Conflict("", "this identity already belongs to the user %q; "+
			"an admin must first unlink or delete that user", holder.Name)
	}
	changed := user.Account
	changed.External = identity
	if user.CanSignIn() && !user.SignIn.CanSignIn(changed) {
		return user.CheckLossOfAdmin()
	}
	return nil
}

// writeIdentity stores a user's identity, sets it in user, and ends the sessions of their former one.
func writeIdentity(
	ctx context.Context, tx *changeTx, by audit.Actor, user *auth.Account, identity auth.ExternalIdentity,
) error {
	_, err := tx.ExecContext(ctx, `UPDATE users SET issuer = $2, subject = $3 WHERE id = $1`,
		user.ID, identity.Issuer, identity.Subject)
	if err != nil {
		return wrap("set identity", err)
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM passes WHERE user_id = $1 AND method <> $2`, user.ID, auth.SignInPassword)
	if err != nil {
		return wrap("delete tokens", err)
	}
	event := accountEvent(by, audit.UserUpdated, *user)
	event.Changes = audit.Changes{"identity": audit.NewChange(audit.OrNull(user.External), audit.OrNull(identity))}
	user.External = identity
	return appendEvents(ctx, tx.transaction, event)
}
