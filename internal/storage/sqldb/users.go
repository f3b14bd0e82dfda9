package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// UserStore reads and writes users and their passwords. A user's name matches in any letter case.
type UserStore struct {
	*engine
}

// userColumns are the columns of an auth.User, from the users table as u.
const userColumns = `u.id, u.name, u.role, u.suspended, u.password_hash <> '', u.created_at`

// scanUser reads a row of userColumns.
func scanUser(row scanner) (auth.User, error) {
	return scanUserAnd(row)
}

// scanUserAnd reads a row that starts with userColumns, and scans its remaining columns into others.
func scanUserAnd(row scanner, others ...any) (auth.User, error) {
	var (
		user      auth.User
		createdAt sql.NullInt64
	)
	fields := []any{&user.ID, &user.Name, &user.Role, &user.Suspended, &user.HasPassword, &createdAt}
	err := row.Scan(append(fields, others...)...)
	user.CreatedAt = timeFromMillis(createdAt)
	return user, err
}

// Find returns the user with the given name. If there is none, the error has errs.KindNotFound.
func (s *UserStore) Find(ctx context.Context, name string) (auth.User, error) {
	return findUser(ctx, s.reads, name)
}

func findUser(ctx context.Context, q querier, name string) (auth.User, error) {
	user, err := scanUser(q.QueryRowContext(ctx,
		`SELECT `+userColumns+` FROM users u WHERE u.name_key = $1`, link.Fold(name)))
	if errors.Is(err, sql.ErrNoRows) {
		return auth.User{}, errs.NotFound("there is no user named %.80q", name)
	}
	return user, wrap("read user", err)
}

// List returns up to limit users with IDs above after, oldest first.
func (s *UserStore) List(ctx context.Context, after int64, limit int) ([]auth.User, error) {
	users, err := collect(ctx, s.reads, scanUser,
		`SELECT `+userColumns+` FROM users u WHERE u.id > $1 ORDER BY u.id LIMIT $2`, after, limit)
	return users, wrap("list users", err)
}

// ListBefore returns the users whose IDs are below the given one, the highest first. An ID of 0 sets no bound.
func (s *UserStore) ListBefore(ctx context.Context, before int64, limit int) ([]auth.User, error) {
	w := &where{}
	if before != 0 {
		w.add(`u.id < %s`, before)
	}
	query := `SELECT ` + userColumns + ` FROM users u WHERE ` + w.String() +
		` ORDER BY u.id DESC LIMIT ` + w.bind(limit)
	users, err := collect(ctx, s.reads, scanUser, query, w.args...)
	return users, wrap("list users", err)
}

func userRetryKey(name string) retryKey {
	return retryKey{operation: "change user", name: link.Fold(name)}
}

// Create adds a user. It fails with a conflict if the name is taken.
func (s *UserStore) Create(ctx context.Context, name string, role auth.Role) (auth.User, error) {
	var user auth.User
	err := s.withFeedLock(ctx, userRetryKey(name), func(tx *changeTx) (err error) {
		user, err = insertUser(ctx, tx, name, role)
		return err
	})
	return user, err
}

// insertUser adds a user whose ID comes from the clock. A counter would go back when a backup is restored. Clicks that
// were still on their way for a user whom the restore has lost would then count for the next new user.
func insertUser(ctx context.Context, tx *changeTx, name string, role auth.Role) (auth.User, error) {
	highestID, err := scanValue[int64](tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(id), 0) FROM users`))
	if err != nil {
		return auth.User{}, wrap("create user", err)
	}
	now := time.Now()
	id := max(now.UnixMicro(), highestID+1)

	user, err := scanUser(tx.QueryRowContext(ctx, `
		INSERT INTO users (id, name, name_key, role, created_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING RETURNING id, name, role, suspended, FALSE, created_at`,
		id, name, link.Fold(name), role, now.UnixMilli()))
	if errors.Is(err, sql.ErrNoRows) {
		return auth.User{}, errs.Conflict("name", "there is already a user named %q; choose another name", name)
	}
	return user, wrap("create user", err)
}

// Update lets edit change a user's role and suspension, and stores and returns the result. It fails with a conflict if
// that would take away the last admin. Suspending a user deletes their tokens.
func (s *UserStore) Update(ctx context.Context, name string, edit func(*auth.User)) (auth.User, error) {
	var user auth.User
	err := s.changePolicy(ctx, userRetryKey(name), func(tx *changeTx) error {
		before, err := s.findDetails(ctx, tx, name)
		if err != nil {
			return err
		}
		user = before.User
		edit(&user)
		if !isActiveAdmin(user) {
			if err := before.CheckLossOfAdmin(); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `UPDATE users SET role = $2, suspended = $3 WHERE id = $1`,
			user.ID, user.Role, user.Suspended)
		if err != nil {
			return wrap("update user", err)
		}
		// If the sessions were kept, somebody who had taken over the account would be back when the suspension ends.
		if user.Suspended {
			return wrap("delete tokens", deleteUserTokens(ctx, tx, user.ID))
		}
		return nil
	})
	return user, err
}

// Delete deletes a user with their keys and tokens. It fails with a conflict if the user owns links or is the last
// admin.
func (s *UserStore) Delete(ctx context.Context, name string) error {
	return s.withFeedLock(ctx, userRetryKey(name), func(tx *changeTx) error {
		user, err := s.findDetails(ctx, tx, name)
		if err != nil {
			return err
		}
		if err := user.CheckDelete(); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM users WHERE id = $1`, user.ID)
		return wrap("delete user", err)
	})
}
