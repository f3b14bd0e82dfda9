package sqldb

import "context"

// A deleted link's former_owner_id says for whom its code is reserved. That column has no index, so an account's
// deleted codes cannot be rewritten when they pass to another. Instead the table code_successors maps a value of the
// column to the account that it now stands for. A value without a row stands for the account with that ID.
//
// An account that lives on after giving its codes away can no longer write its own ID to the column. It gets a new,
// negative value. All values that stand for one account pass on together, so it may write any of them.

// reservedFor is the ID of the account for which the code of a deleted link is reserved, from the links table as l.
const reservedFor = `COALESCE(
	(SELECT s.account_id FROM code_successors s WHERE s.former_owner_id = l.former_owner_id), l.former_owner_id)`

// formerOwnerValue returns an expression for the former_owner_id that reserves a code for an account. accountID is an
// expression too, and may be NULL.
func formerOwnerValue(accountID string) string {
	mapped := `SELECT MIN(s.former_owner_id) FROM code_successors s WHERE s.account_id = ` + accountID
	return `COALESCE((` + mapped + `), ` + accountID + `)`
}

// passDeletedCodes reserves for one account all codes that are now reserved for another.
func passDeletedCodes(ctx context.Context, tx *changeTx, fromID, toID int64) error {
	_, err := tx.ExecContext(ctx, `UPDATE code_successors SET account_id = $2 WHERE account_id = $1`, fromID, toID)
	if err != nil {
		return wrap("move deleted codes", err)
	}
	_, err = tx.ExecContext(ctx,
		`INSERT INTO code_successors (former_owner_id, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
		fromID, toID)
	return wrap("move deleted codes", err)
}

// renewFormerOwnerValue must follow passDeletedCodes for an account that lives on. It keeps the codes that the account
// deletes from now on reserved for itself.
func renewFormerOwnerValue(ctx context.Context, tx *changeTx, accountID int64) error {
	_, err := tx.ExecContext(ctx, `
		INSERT INTO code_successors (former_owner_id, account_id)
		VALUES ((SELECT COALESCE(MIN(former_owner_id), 0) - 1 FROM code_successors WHERE former_owner_id < 0), $1)`,
		accountID)
	return wrap("move deleted codes", err)
}
