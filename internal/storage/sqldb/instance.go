package sqldb

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// InstanceStore tells a database from its copies.
type InstanceStore struct {
	*engine
}

// An instance is one copy of an installation's database. Production and its
// staging copy are two instances, and so are a database and its restored dump.
// Each has its own cache keys and consumer group.
//
// An instance's ID is not stored, since a copy would inherit it. It is the
// installation's ID, the name of its fork if it has one, and a hash of where
// the database is. The table of instances is inherited, so it lists a copy's
// ancestors. A copy counts their clicks too, which is what a restore needs.

// Register returns the ID of the instance that this database is, and
// adds it to the table of instances.
//
// folder tells one SQLite database from its copies; PostgreSQL needs none.
// previous is the instance that the caller last served, or "". If this one is
// new, it takes the place of that one, though the backup may not know of it.
func (s *InstanceStore) Register(ctx context.Context, folder, previous string) (string, error) {
	settings, err := readSettings(ctx, s.reads)
	if err != nil {
		return "", err
	}
	location := folder
	if s.dialect.readLocation != "" {
		if location, err = scanValue[string](s.reads.QueryRowContext(ctx, s.dialect.readLocation)); err != nil {
			return "", wrap("identify the database", err)
		}
	}
	family := s.installation.ID + "-"
	if fork := settings[settingFork]; fork != "" {
		family += fork + "-"
	}
	hash := sha256.Sum256([]byte(location))
	id := family + hex.EncodeToString(hash[:6])

	if known, err := s.Has(ctx, id); known || err != nil {
		return id, err
	}
	rows := [][]any{{id}}
	if strings.HasPrefix(previous, family) {
		rows = append(rows, []any{previous})
	}
	return id, wrap("register instance", s.transact(ctx, s.writes, func(tx transaction) error {
		_, err := tx.execEach(ctx, `INSERT INTO instances (id) VALUES ($1) ON CONFLICT DO NOTHING`, rows)
		return err
	}))
}

// Has reports whether this database is the given instance, or descends from it.
func (s *InstanceStore) Has(ctx context.Context, id string) (bool, error) {
	found, err := scanValue[bool](s.reads.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM instances WHERE id = $1)`, id))
	return found, wrap("read instances", err)
}

// IsOtherCopy reports whether id is an instance of this installation that this
// database does not descend from.
func (s *InstanceStore) IsOtherCopy(ctx context.Context, id string) (bool, error) {
	if !strings.HasPrefix(id, s.installation.ID+"-") {
		return false, nil
	}
	found, err := s.Has(ctx, id)
	return !found, err
}

// ClaimConsumerGroup reports whether the instance is the first to use a group.
func (s *InstanceStore) ClaimConsumerGroup(ctx context.Context, group, instance string) (bool, error) {
	first, err := scanValue[string](s.writes.QueryRowContext(ctx, `
		INSERT INTO consumer_groups (name, instance) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING instance`, group, instance))
	return first == instance, wrap("claim consumer group", err)
}

// Fork makes this database a new instance without ancestors.
func (s *InstanceStore) Fork(ctx context.Context) error {
	return wrap("fork", s.change(ctx, func(tx *changeTx) error {
		if err := saveSetting(ctx, tx, settingFork, randomHex(4)); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM instances`); err != nil {
			return err
		}
		// Servers that still run on the copy then stop sharing cached links at once.
		_, err := tx.ExecContext(ctx, `UPDATE feed_head SET epoch = $1`, randomHex(epochBytes))
		return err
	}))
}
