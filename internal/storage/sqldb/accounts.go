package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// AccountStore reads users and teams alike. Both are rows of the table named users. A name matches in any letter case.
type AccountStore struct {
	*engine
}

const (
	// accountColumns are the columns of an auth.Account, from the users table as u.
	accountColumns = `u.id, u.name, u.role, u.suspended, u.deactivated, u.password_hash <> '', u.created_at,
		u.issuer, u.subject`

	// isUser and isTeam are conditions on the users table as u.
	isUser = `u.role <> '` + string(auth.RoleTeam) + `'`
	isTeam = `u.role = '` + string(auth.RoleTeam) + `'`
)

// scanAccount reads a row of accountColumns.
func scanAccount(row scanner) (auth.Account, error) {
	return scanAccountAnd(row)
}

// scanAccountAnd reads a row that starts with accountColumns, and scans its remaining columns into others.
func scanAccountAnd(row scanner, others ...any) (auth.Account, error) {
	var (
		a         auth.Account
		createdAt sql.NullInt64
	)
	fields := []any{
		&a.ID, &a.Name, &a.Role, &a.Suspended, &a.Deactivated, &a.HasPassword, &createdAt,
		&a.External.Issuer, &a.External.Subject,
	}
	err := row.Scan(append(fields, others...)...)
	a.CreatedAt = timeFromMillis(createdAt)
	return a, err
}

func accountRetryKey(name string) retryKey {
	return retryKey{operation: "change account", name: link.Fold(name)}
}

// Find returns the user or the team with the given name. If there is none, the error has errs.KindNotFound.
func (s *AccountStore) Find(ctx context.Context, name string) (auth.Account, error) {
	return findAccount(ctx, s.reads, name)
}

func findAccount(ctx context.Context, q querier, name string) (auth.Account, error) {
	return findAccountWhere(ctx, q, `TRUE`, "user or team", name)
}

// findAccountWhere returns the account with the given name, if it meets a condition. noun is for the error.
func findAccountWhere(ctx context.Context, q querier, condition, noun, name string) (auth.Account, error) {
	notFound := errs.NotFound("there is no %s named %.80q", noun, name)
	if !link.Storable(name) {
		return auth.Account{}, notFound
	}
	account, err := scanAccount(q.QueryRowContext(ctx,
		`SELECT `+accountColumns+` FROM users u WHERE u.name_key = $1 AND `+condition, link.Fold(name)))
	if errors.Is(err, sql.ErrNoRows) {
		return auth.Account{}, notFound
	}
	return account, wrap("read "+noun, err)
}

// listAccounts returns up to limit accounts that meet the conditions, in order of ID, from the one that follows an ID.
// An ID of 0 sets no bound.
func listAccounts(
	ctx context.Context, q querier, w *where, order direction, afterID int64, limit int,
) ([]auth.Account, error) {
	if afterID != 0 {
		w.add(`u.id `+order.after()+` %s`, afterID)
	}
	query := `SELECT ` + accountColumns + ` FROM users u WHERE ` + w.String() +
		` ORDER BY u.id` + order.keyword() + ` LIMIT ` + w.bind(limit)
	accounts, err := collect(ctx, q, scanAccount, query, w.args...)
	return accounts, wrap("list accounts", err)
}

// insertAccount adds an account whose ID comes from the clock. A counter would go back when a backup is restored.
// Clicks that were still on their way for an account that the restore has lost would then count for the next new one.
func insertAccount(
	ctx context.Context, tx *changeTx, by audit.Actor, name string, role auth.Role,
) (auth.Account, error) {
	if err := requireFreeName(ctx, tx, name); err != nil {
		return auth.Account{}, err
	}
	highestID, err := scanValue[int64](tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(id), 0) FROM users`))
	if err != nil {
		return auth.Account{}, wrap("create account", err)
	}
	now := time.Now()
	account := auth.Account{
		ID:        max(now.UnixMicro(), highestID+1),
		Name:      name,
		Role:      role,
		CreatedAt: now.UTC().Truncate(time.Millisecond),
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO users (id, name, name_key, role, created_at) VALUES ($1, $2, $3, $4, $5)`,
		account.ID, name, link.Fold(name), role, now.UnixMilli())
	if err != nil {
		return auth.Account{}, wrap("create account", err)
	}

	event := accountEvent(by, audit.TeamCreated, account)
	if !account.IsTeam() {
		event.Action = audit.UserCreated
		event.Changes = audit.Diff(nil, audit.Fields{"role": role})
	}
	return account, appendEvents(ctx, tx.transaction, event)
}

// requireFreeName fails with a conflict if a user or a team has the name.
func requireFreeName(ctx context.Context, tx *changeTx, name string) error {
	existing, err := findAccount(ctx, tx, name)
	switch {
	case errs.KindOf(err) == errs.KindNotFound:
		return nil
	case err != nil:
		return err
	case existing.IsTeam():
		return errs.WithCode(errs.CodeNameTaken,
			errs.Conflict("name", "there is already a team named %q; choose another name", name))
	default:
		return errs.WithCode(errs.CodeNameTaken,
			errs.Conflict("name", "there is already a user named %q; choose another name", name))
	}
}

// requireRecipient returns the account that links are being moved to, or a conflict if it cannot take them. The answer
// stays true until the transaction ends.
func requireRecipient(ctx context.Context, tx querier, id int64) (auth.Account, error) {
	account, err := scanAccount(tx.QueryRowContext(ctx, `SELECT `+accountColumns+` FROM users u WHERE u.id = $1`, id))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return auth.Account{}, errs.Conflict("owner", "has just been deleted; choose another")
	case err != nil:
		return auth.Account{}, wrap("read account", err)
	case account.Suspended:
		return auth.Account{}, errs.Conflict("owner",
			"%q is suspended, which would stop the links; choose another", account.Name)
	case account.Deactivated:
		return auth.Account{}, errs.Conflict("owner", "%q is deactivated; choose another", account.Name)
	}
	job, err := findReassignment(ctx, tx, id)
	if job != nil {
		return auth.Account{}, errs.Conflict("owner",
			"the links of %q are being moved elsewhere; choose another, or wait until that is done", account.Name)
	}
	return account, err
}

// thoseWithLinks returns the IDs of those accounts that own links. Its cost does not depend on the number of links.
func (e *engine) thoseWithLinks(ctx context.Context, q querier, accountIDs []int64) ([]int64, error) {
	// Unlike EXISTS, the ordered subquery cannot be planned as a pass over all links.
	owners, err := collect(ctx, q, scanValue[int64], `
		SELECT u.id FROM users u WHERE u.id `+e.dialect.inIntegerArray+`
		AND (SELECT l.created_at FROM links l WHERE l.owner_id = u.id ORDER BY l.created_at LIMIT 1) IS NOT NULL`,
		jsonArray(accountIDs))
	return owners, wrap("look for accounts' links", err)
}

// accountEvent returns the event of an action on a user or a team.
func accountEvent(by audit.Actor, action audit.Action, account auth.Account) audit.Event {
	return audit.Event{Actor: by, Action: action, Subject: account.Name, Owner: account.ID}
}
