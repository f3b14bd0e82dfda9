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

// UserStore reads and writes users.
type UserStore struct {
	*engine
}

const userColumns = `u.id, u.name, u.role, u.suspended, u.password_hash <> '', u.created_at`

// scanUser reads userColumns, and then any further columns into more.
func scanUser(row scanner, more ...any) (auth.User, error) {
	var (
		u         auth.User
		createdAt sql.NullInt64
	)
	err := row.Scan(append([]any{&u.ID, &u.Name, &u.Role, &u.Suspended, &u.HasPassword, &createdAt}, more...)...)
	u.CreatedAt = timeFrom(createdAt)
	return u, err
}

// Find returns the user who has the given name, in any case.
func (s *UserStore) Find(ctx context.Context, name string) (auth.User, error) {
	return findUser(ctx, s.reads, name)
}

func findUser(ctx context.Context, q querier, name string) (auth.User, error) {
	u, err := scanUser(q.QueryRowContext(ctx, `SELECT `+userColumns+` FROM users u WHERE u.name_key = $1`, link.Fold(name)))
	if errors.Is(err, sql.ErrNoRows) {
		return u, errs.NotFound("there is no user named %.80q", name)
	}
	return u, wrap("read user", err)
}

// List returns the users whose IDs follow after, oldest first.
func (s *UserStore) List(ctx context.Context, after int64, limit int) ([]auth.User, error) {
	users, err := collect(ctx, s.reads, func(row scanner) (auth.User, error) { return scanUser(row) },
		`SELECT `+userColumns+` FROM users u WHERE u.id > $1 ORDER BY u.id LIMIT $2`, after, limit)
	return users, wrap("list users", err)
}

// Create adds a user, unless the name is taken in any case.
func (s *UserStore) Create(ctx context.Context, name string, role auth.Role) (u auth.User, err error) {
	err = s.change(ctx, func(tx *changeTx) error {
		u, err = insertUser(ctx, tx, name, role)
		return err
	})
	return u, err
}

// insertUser takes the ID from the clock. A counter would go back with a
// restore, and clicks that are still on their way to a lost user would then
// count for the next new one.
func insertUser(ctx context.Context, tx *changeTx, name string, role auth.Role) (auth.User, error) {
	highest, err := scanValue[int64](tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(id), 0) FROM users`))
	if err != nil {
		return auth.User{}, wrap("create user", err)
	}
	now := time.Now()
	u, err := scanUser(tx.QueryRowContext(ctx, `
		INSERT INTO users (id, name, name_key, role, created_at) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT DO NOTHING RETURNING id, name, role, suspended, FALSE, created_at`,
		max(now.UnixMicro(), highest+1), name, link.Fold(name), role, now.UnixMilli()))
	if errors.Is(err, sql.ErrNoRows) {
		return u, errs.Conflict("name", "there is already a user named %q; choose another name", name)
	}
	return u, wrap("create user", err)
}

// Update lets edit change a user, and stores the result unless it would
// leave no admin. A suspension ends the user's passes.
func (s *UserStore) Update(ctx context.Context, name string, edit func(*auth.User)) (u auth.User, err error) {
	err = s.changePolicy(ctx, func(tx *changeTx) error {
		if u, err = findUser(ctx, tx, name); err != nil {
			return err
		}
		edit(&u)
		if _, err := tx.ExecContext(ctx, `UPDATE users SET role = $2, suspended = $3 WHERE id = $1`, u.ID, u.Role, u.Suspended); err != nil {
			return wrap("update user", err)
		}
		if u.Suspended { // or whoever took over the account would be back when the suspension ends
			if err := endPasses(ctx, tx, u.ID); err != nil {
				return wrap("end passes", err)
			}
		}
		return requireAdminRemains(ctx, tx, u)
	})
	return u, err
}

// Delete deletes a user and their keys, unless they own links or are the last admin.
func (s *UserStore) Delete(ctx context.Context, name string) error {
	return s.change(ctx, func(tx *changeTx) error {
		u, err := findUser(ctx, tx, name)
		if err != nil {
			return err
		}
		owns, err := scanValue[bool](tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM links WHERE owner_id = $1)`, u.ID))
		if err != nil {
			return wrap("look for user's links", err)
		}
		if owns {
			return errs.Conflict("", "%q still owns links; delete those first", u.Name)
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM users WHERE id = $1`, u.ID); err != nil {
			return wrap("delete user", err)
		}
		return requireAdminRemains(ctx, tx, u)
	})
}

func requireAdminRemains(ctx context.Context, tx *changeTx, changed auth.User) error {
	remains, err := scanValue[bool](tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM users WHERE role = $1 AND NOT suspended)`, auth.RoleAdmin))
	if err == nil && !remains {
		return errs.Conflict("", "%q is the last admin; make another user an admin first", changed.Name)
	}
	return wrap("count admins", err)
}
