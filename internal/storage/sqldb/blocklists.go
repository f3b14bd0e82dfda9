package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
)

const blocklistColumns = `id, name, entries, ends_in_newline, error_count, errors, created_at, loaded_at, changed_at`

// shardsPerRoundTrip bounds the driver's buffer while a large list is written.
const shardsPerRoundTrip = 128

// BlocklistStore reads and writes blocklists, which are part of DB.Policy.
//
// A list is stored as up to link.BlockShards rows of text, and not as a row for each block. Even a large one is then
// replaced in one short transaction. That writes only the shards that differ, and nodes read only those.
type BlocklistStore struct {
	*engine
}

// Blocklist describes a named set of blocks that is replaced as a whole.
type Blocklist struct {
	id      int64
	Name    string
	Entries int

	// These three describe the last upload.
	EndsInNewline bool
	ErrorCount    int
	Errors        []LineError

	CreatedAt time.Time
	LoadedAt  time.Time // the time of the last upload
	ChangedAt time.Time // the time of the last upload that changed an entry
}

func scanBlocklist(row scanner) (Blocklist, error) {
	var (
		list                           Blocklist
		lineErrors                     []byte
		createdAt, loadedAt, changedAt sql.NullInt64
	)
	err := row.Scan(&list.id, &list.Name, &list.Entries, &list.EndsInNewline, &list.ErrorCount, &lineErrors,
		&createdAt, &loadedAt, &changedAt)
	if err != nil {
		return Blocklist{}, err
	}
	list.CreatedAt = timeFromMillis(createdAt)
	list.LoadedAt = timeFromMillis(loadedAt)
	list.ChangedAt = timeFromMillis(changedAt)
	err = json.Unmarshal(lineErrors, &list.Errors)
	return list, err
}

// Find returns a list. If there is none of that name, the error has errs.KindNotFound.
func (s *BlocklistStore) Find(ctx context.Context, name string) (Blocklist, error) {
	return findBlocklist(ctx, s.reads, name)
}

func findBlocklist(ctx context.Context, q querier, name string) (Blocklist, error) {
	row := q.QueryRowContext(ctx, `SELECT `+blocklistColumns+` FROM blocklists WHERE name = $1`, name)
	list, err := scanBlocklist(row)
	if errors.Is(err, sql.ErrNoRows) {
		return Blocklist{}, errs.NotFound("there is no blocklist named %q", name)
	}
	return list, wrap("find blocklist", err)
}

// List returns up to limit lists in order of name, starting with the first that sorts after the given one.
func (s *BlocklistStore) List(ctx context.Context, after string, limit int) ([]Blocklist, error) {
	lists, err := collect(ctx, s.reads, scanBlocklist,
		`SELECT `+blocklistColumns+` FROM blocklists WHERE name > $1 ORDER BY name LIMIT $2`, after, limit)
	return lists, wrap("list blocklists", err)
}

// Replace gives a list the contents of an upload, which it empties, and creates the list if necessary. It first calls
// check with the list as it is and as it would be, and returns any error of that. before is zero for a new list.
func (s *BlocklistStore) Replace(
	ctx context.Context, by audit.Actor, name string, upload *BlocklistUpload,
	check func(before, after Blocklist) error,
) (Blocklist, error) {
	shards, entries := upload.takeShards()
	var after Blocklist
	err := s.withFeedLock(ctx, retryKey{operation: "load blocklist", name: name}, func(tx *changeTx) error {
		before, err := findBlocklist(ctx, tx, name)
		isNew := errs.KindOf(err) == errs.KindNotFound
		if err != nil && !isNew {
			return err
		}
		after = before.afterUpload(name, upload, entries)
		if err := check(before, after); err != nil {
			return err
		}

		changed, err := findChangedShards(ctx, tx, after.id, shards)
		if err != nil {
			return err
		}
		if len(changed) == 0 {
			return saveBlocklist(ctx, tx, after)
		}
		after.ChangedAt = after.LoadedAt
		if err := saveBlocklist(ctx, tx, after); err != nil {
			return err
		}
		if err := writeShards(ctx, tx, after.id, shards, changed); err != nil {
			return err
		}

		event := audit.Event{Actor: by, Action: audit.BlocklistUpdated, Subject: name}
		event.Changes = audit.Diff(audit.Fields{"entries": before.Entries}, audit.Fields{"entries": after.Entries})
		if isNew {
			event.Action = audit.BlocklistCreated
		}
		return appendEvents(ctx, tx.transaction, event)
	})
	return after, wrap("load blocklist", err)
}

// Matches reports whether a list has exactly the entries of an upload, which it empties.
func (s *BlocklistStore) Matches(ctx context.Context, list Blocklist, upload *BlocklistUpload) (bool, error) {
	shards, _ := upload.takeShards()
	changed, err := findChangedShards(ctx, s.reads, list.id, shards)
	return len(changed) == 0, wrap("compare blocklist", err)
}

// afterUpload returns the list as an upload leaves it, except for ChangedAt.
func (b Blocklist) afterUpload(name string, upload *BlocklistUpload, entries int) Blocklist {
	b.LoadedAt = time.UnixMilli(time.Now().UnixMilli()).UTC()
	if b.id == 0 {
		// The ID is random, so that nodes do not take a new list for a removed one of the same name.
		b.id = 1 + rand.Int64N(math.MaxInt64)
		b.Name = name
		b.CreatedAt = b.LoadedAt
	}
	b.Entries = entries
	b.EndsInNewline = upload.EndsInNewline
	b.ErrorCount = upload.ErrorCount
	b.Errors = upload.Errors
	return b
}

func saveBlocklist(ctx context.Context, tx *changeTx, list Blocklist) error {
	lineErrors, err := json.Marshal(list.Errors)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO blocklists (`+blocklistColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (id) DO UPDATE SET (entries, ends_in_newline, error_count, errors, loaded_at, changed_at)
			= ($3, $4, $5, $6, $8, $9)`,
		list.id, list.Name, list.Entries, list.EndsInNewline, list.ErrorCount, string(lineErrors),
		list.CreatedAt.UnixMilli(), list.LoadedAt.UnixMilli(), list.ChangedAt.UnixMilli())
	return err
}

// findChangedShards returns the numbers of the shards that differ from the stored ones.
func findChangedShards(ctx context.Context, q querier, listID int64, shards []uploadedShard) ([]int, error) {
	storedDigests := map[int]int64{}
	err := each(ctx, q, func(row scanner) error {
		var (
			number int
			digest int64
		)
		err := row.Scan(&number, &digest)
		storedDigests[number] = digest
		return err
	}, `SELECT shard, digest FROM blocklist_shards WHERE list_id = $1`, listID)

	var changed []int
	for number, shard := range shards {
		if shard.digest != storedDigests[number] {
			changed = append(changed, number)
		}
	}
	return changed, err
}

func writeShards(ctx context.Context, tx *changeTx, listID int64, shards []uploadedShard, numbers []int) error {
	version, err := tx.nextPolicyVersion(ctx)
	if err != nil {
		return err
	}
	tx.changedPolicy.LoadedLists = []int64{listID}
	for group := range slices.Chunk(numbers, shardsPerRoundTrip) {
		argSets := make([][]any, len(group))
		for i, number := range group {
			argSets[i] = []any{listID, number, version, shards[number].digest, shards[number].text}
		}
		_, err := tx.execEach(ctx, `
			INSERT INTO blocklist_shards (list_id, shard, version, digest, blocks) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (list_id, shard) DO UPDATE SET (version, digest, blocks) = ($3, $4, $5)`, argSets)
		if err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes a list. If there is none of that name, the error has errs.KindNotFound.
func (s *BlocklistStore) Remove(ctx context.Context, by audit.Actor, name string) error {
	err := s.withFeedLock(ctx, retryKey{operation: "remove blocklist", name: name}, func(tx *changeTx) error {
		list, err := findBlocklist(ctx, tx, name)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM blocklist_shards WHERE list_id = $1`, list.id); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM blocklists WHERE id = $1`, list.id); err != nil {
			return err
		}
		tx.changedPolicy.RemovedLists = []int64{list.id}
		return appendEvents(ctx, tx.transaction, audit.Event{Actor: by, Action: audit.BlocklistDeleted, Subject: name})
	})
	return wrap("remove blocklist", err)
}
