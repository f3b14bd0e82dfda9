package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"

	"atajo/internal/core/link"
)

// keptPolicyChanges is how many versions of the policy a node may fall behind before it has to read all of it.
const keptPolicyChanges = 10_000

// policySubjects names the parts of the policy that have changed. A reader looks up their present state, so it does no
// harm to apply a change twice.
type policySubjects struct {
	Domains []string     `json:"domains,omitempty"` // by their stored names
	Users   []int64      `json:"users,omitempty"`
	Blocks  []link.Block `json:"blocks,omitempty"` // single ones
	// LoadedLists have shards with the new version.
	LoadedLists  []int64 `json:"loadedLists,omitempty"`
	RemovedLists []int64 `json:"removedLists,omitempty"`
}

func (s *policySubjects) isEmpty() bool { return len(s.Domains)+len(s.Users) == 0 && !s.hasBlocks() }

func (s *policySubjects) hasBlocks() bool {
	return len(s.Blocks)+len(s.LoadedLists)+len(s.RemovedLists) > 0
}

func (s *policySubjects) add(other policySubjects) {
	s.Domains = append(s.Domains, other.Domains...)
	s.Users = append(s.Users, other.Users...)
	s.Blocks = append(s.Blocks, other.Blocks...)
	s.LoadedLists = append(s.LoadedLists, other.LoadedLists...)
	s.RemovedLists = append(s.RemovedLists, other.RemovedLists...)
}

// nextPolicyVersion returns the version that the policy has after this transaction, if that changes it.
func (tx *changeTx) nextPolicyVersion(ctx context.Context) (int64, error) {
	return scanValue[int64](tx.QueryRowContext(ctx, `SELECT policy_version + 1 FROM feed_state WHERE id = 1`))
}

// publishPolicy gives the policy a new version, if the transaction has changed it.
func (tx *changeTx) publishPolicy(ctx context.Context) error {
	if tx.changedPolicy.isEmpty() {
		return nil
	}
	tx.addMarker() // If a restore loses this commit, nodes notice that the marker is gone.
	subjects, err := json.Marshal(tx.changedPolicy)
	if err != nil {
		return err
	}
	version, err := scanValue[int64](tx.QueryRowContext(ctx,
		`UPDATE feed_state SET policy_version = policy_version + 1 WHERE id = 1 RETURNING policy_version`))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO policy_changes (version, nonce, subjects) VALUES ($1, $2, $3)`,
		version, newNonce(), string(subjects))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM policy_changes WHERE version <= $1`, version-keptPolicyChanges)
	return err
}

// policyChanges is what has happened to the policy since a known version.
type policyChanges struct {
	version, nonce int64 // the current ones
	subjects       policySubjects
	// isComplete is false if a restore has lost the known version, or if a later one has no row. It may have been
	// pruned, or have been made by a node of the first release during an upgrade.
	isComplete bool
}

func readPolicyChanges(ctx context.Context, q querier, known *link.Policy) (policyChanges, error) {
	var (
		changes    policyChanges
		knownNonce int64 // stays 0 for a version that has no row, as it does in a Policy
		newRows    int64
	)
	addRow := func(row scanner) error {
		var (
			version, nonce sql.NullInt64
			text           sql.NullString
		)
		err := row.Scan(&changes.version, &version, &nonce, &text)
		if err != nil || !version.Valid {
			return err
		}
		if version.Int64 == changes.version {
			changes.nonce = nonce.Int64
		}
		if version.Int64 == known.Version {
			knownNonce = nonce.Int64
			return nil
		}
		var subjects policySubjects
		if err := json.Unmarshal([]byte(text.String), &subjects); err != nil {
			return err
		}
		changes.subjects.add(subjects)
		newRows++
		return nil
	}
	err := each(ctx, q, addRow, `
		SELECT s.policy_version, c.version, c.nonce, c.subjects
		FROM feed_state s LEFT JOIN policy_changes c ON c.version >= $1`, known.Version)
	changes.isComplete = knownNonce == known.Nonce && known.Version+newRows == changes.version
	return changes, err
}
