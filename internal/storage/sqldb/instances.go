package sqldb

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	// locationHashBytes is how much of the hash of a database's location goes into its instance ID.
	locationHashBytes = 6
	forkNameBytes     = 4
)

// InstanceStore tells a database apart from its copies.
//
// An instance is one copy of an installation's database. Production and its staging copy are two instances, and so are
// a database and its restored dump. Each instance has its own cache keys and its own Kafka consumer group.
//
// A database's own instance ID is computed and not stored, because a copy would inherit a stored one. It consists of
// the installation's ID, the name of the fork if there is one, and a hash of the database's location. A copy does
// inherit the instances table, which therefore lists its ancestors. A copy also counts the clicks that were produced
// for its ancestors, which is what a restored database needs.
type InstanceStore struct {
	*engine
}

// Register returns the instance ID of this database, and adds it to the instances table.
//
// folder is the location of a SQLite database, and is ignored for PostgreSQL. previous is the instance that the caller
// last served, or "". If this instance is new and has the same installation and fork as previous, it succeeds previous.
// That instance is then listed as an ancestor, even if the backup was made before it existed.
func (s *InstanceStore) Register(ctx context.Context, folder, previous string) (string, error) {
	prefix, err := s.idPrefix(ctx)
	if err != nil {
		return "", err
	}
	location, err := s.location(ctx, folder)
	if err != nil {
		return "", err
	}
	locationHash := sha256.Sum256([]byte(location))
	id := prefix + hex.EncodeToString(locationHash[:locationHashBytes])

	registered, err := s.Has(ctx, id)
	if err != nil || registered {
		return id, err
	}
	argSets := [][]any{{id}}
	if strings.HasPrefix(previous, prefix) {
		argSets = append(argSets, []any{previous})
	}
	err = s.transact(ctx, s.writes, func(tx transaction) error {
		_, err := tx.execEach(ctx, `INSERT INTO instances (id) VALUES ($1) ON CONFLICT DO NOTHING`, argSets)
		return err
	})
	return id, wrap("register instance", err)
}

// idPrefix returns the part of the instance ID that names the installation and the fork.
func (s *InstanceStore) idPrefix(ctx context.Context) (string, error) {
	settings, err := readSettings(ctx, s.reads)
	if err != nil {
		return "", err
	}
	prefix := s.installation.ID + "-"
	if fork := settings[settingFork]; fork != "" {
		prefix += fork + "-"
	}
	return prefix, nil
}

// location returns text that differs between this database and its copies.
func (s *InstanceStore) location(ctx context.Context, folder string) (string, error) {
	if s.dialect.readLocation == "" {
		return folder, nil
	}
	location, err := scanValue[string](s.reads.QueryRowContext(ctx, s.dialect.readLocation))
	return location, wrap("identify the database", err)
}

// Has reports whether the given instance is this database or one of its ancestors.
func (s *InstanceStore) Has(ctx context.Context, id string) (bool, error) {
	found, err := scanValue[bool](s.reads.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM instances WHERE id = $1)`, id))
	return found, wrap("read instances", err)
}

// IsOtherCopy reports whether the given instance belongs to this installation, but is neither this database nor one of
// its ancestors.
func (s *InstanceStore) IsOtherCopy(ctx context.Context, id string) (bool, error) {
	if !strings.HasPrefix(id, s.installation.ID+"-") {
		return false, nil
	}
	found, err := s.Has(ctx, id)
	return !found, err
}

// ClaimConsumerGroup assigns a Kafka consumer group to an instance, unless another instance has claimed it first. It
// reports whether the group belongs to the given instance.
func (s *InstanceStore) ClaimConsumerGroup(ctx context.Context, group, instance string) (bool, error) {
	// The update changes nothing, but makes RETURNING report an existing row.
	owner, err := scanValue[string](s.writes.QueryRowContext(ctx, `
		INSERT INTO consumer_groups (name, instance) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING instance`, group, instance))
	return owner == instance, wrap("claim consumer group", err)
}

// Fork makes this database a new instance that has no ancestors, and pauses its webhooks.
func (s *InstanceStore) Fork(ctx context.Context) error {
	err := s.withFeedLock(ctx, retryKey{operation: "fork"}, func(tx *changeTx) error {
		if err := saveSetting(ctx, tx, settingFork, randomHex(forkNameBytes)); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM instances`); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE webhooks SET home = `+forkedHome); err != nil {
			return err
		}
		// Servers that are already running on this copy keep their old instance ID. A new epoch makes them stop sharing
		// cached links with the original at once.
		_, err := tx.ExecContext(ctx, `UPDATE feed_state SET epoch = $1`, newEpoch())
		return err
	})
	return wrap("fork", err)
}
