package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"

	"atajo/internal/core/link"
)

// createInOneStatement stores a batch of links and their events on PostgreSQL, adds a marker to the feed, and returns
// the database's version from before the commit. If a link exists at one of the keys in $18, it changes nothing and
// returns no row.
//
// $1 to $17 are arrays, one for each of newLinkColumns. $18 has keys on the default domain. $19 says whether to try to
// add a marker, and $20 is the marker's nonce. $21 is the lock timeout in milliseconds. $22 to $31 are arrays, one for
// each of eventColumns.
//
// The statement's snapshot is older than its lock on the feed. If a change was committed between the two, the marker's
// number is taken, and that change serves as the marker.
//
// Each array is wrapped in a subquery, which hides its length from the planner. Otherwise PostgreSQL would plan the
// statement again for every small batch. The lateral join reads only one partition for each key.
const createInOneStatement = createWrites + createResult

const createWrites = `
	WITH inserted AS (
		INSERT INTO links (` + newLinkColumns + `)
		SELECT * FROM unnest(
			(SELECT $1::text[]), (SELECT $2::text[]), (SELECT $3::text[]), (SELECT $4::text[]), (SELECT $5::text[]),
			(SELECT $6::bigint[]), (SELECT $7::bigint[]), (SELECT $8::boolean[]), (SELECT $9::boolean[]),
			(SELECT $10::bigint[]), (SELECT $11::text[]), (SELECT $12::bigint[]), (SELECT $13::bigint[]),
			(SELECT $14::text[]), (SELECT $15::text[]), (SELECT $16::smallint[]), (SELECT $17::bigint[]))
		WHERE (SELECT set_config('lock_timeout', $21::bigint::text, TRUE)) IS NOT NULL AND NOT EXISTS (
			SELECT FROM unnest((SELECT $18::text[])) AS wanted (key)
			CROSS JOIN LATERAL (SELECT FROM links WHERE domain_id = 0 AND key = wanted.key OFFSET 0) existing)
		RETURNING 1
	), outcome AS (
		SELECT count(*) > 0 AS stored FROM inserted
	), events AS (
		INSERT INTO audit_events (` + eventColumns + `, at)
		SELECT *, ` + postgresNowMillis + ` FROM unnest(
			(SELECT $22::text[]), (SELECT $23::text[]), (SELECT $24::bigint[]), (SELECT $25::text[]),
			(SELECT $26::bigint[]), (SELECT $27::bigint[]), (SELECT $28::text[]), (SELECT $29::text[]),
			(SELECT $30::text[]), (SELECT $31::text[]))
		WHERE (SELECT stored FROM outcome)
	), feed_lock AS (
		SELECT FROM feed_state WHERE id = 1 AND $19 AND (SELECT stored FROM outcome) FOR UPDATE SKIP LOCKED
	), version (epoch, seq, nonce) AS (
		SELECT ` + versionColumns + ` FROM ` + versionTables + `
	), marker AS (
		INSERT INTO changes (seq, nonce, domain_id, key, changed_at)
		SELECT seq + 1, $20, 0, '', ` + postgresNowMillis + ` FROM version, feed_lock
		ON CONFLICT DO NOTHING RETURNING seq, nonce
	)`

// createAnswers goes between createWrites and createResult, and stores the answers of each KeyedCreate. Its verbs are
// the numbers of two more arrays. If a key has been used, the unique index makes the whole statement fail.
const createAnswers = `, answers AS (
		INSERT INTO idempotency_keys (id, answer, created_at)
		SELECT *, ` + postgresNowMillis + ` FROM unnest((SELECT $%d::bytea[]), (SELECT $%d::bytea[]))
		WHERE (SELECT stored FROM outcome)
	)`

const createResult = `
	SELECT epoch, COALESCE(marker.seq, version.seq), COALESCE(marker.nonce, version.nonce)
	FROM version LEFT JOIN marker ON TRUE WHERE (SELECT stored FROM outcome)`

// needsTransaction reports whether the insert takes more than a new row in the links table and an event.
func (ins *LinkInsert) needsTransaction() bool {
	l := ins.Link
	return ins.needsFeedLock() || len(l.Tags) > 0 || l.Opts().MaxClicks > 0 ||
		l.ExternalID != "" || !l.DeletionTime().IsZero()
}

// tryCreateAtOnce stores a batch in one round trip to PostgreSQL. None of the inserts may need a transaction.
//
// It does not decide conflicts. If any link exists at a key where it could collide with a new one, tryCreateAtOnce
// stores nothing and returns false, and the caller must apply the rule in link_conflict.go. It does the same
// if an idempotency key has been used.
func (s *LinkStore) tryCreateAtOnce(ctx context.Context, inserts []*LinkInsert) (bool, error) {
	// The unique index guards the exact key of each link, so only the folded keys are looked up.
	foldedKeys := make([]string, len(inserts))
	for i, ins := range inserts {
		_, folded := collisionKeys(ins.Link)
		foldedKeys[i] = folded.Code
	}
	args := columnArrays(inserts, func(ins *LinkInsert) []any { return newLinkValues(ins.Link) })
	args = append(args, foldedKeys, s.mayAddMarker(), newNonce(), rowLockTimeout.Milliseconds())
	args = append(args, columnArrays(createdEvents(inserts), eventValues)...)
	statement := createInOneStatement
	if answers := answersOf(inserts); len(answers) > 0 {
		statement = createWrites + fmt.Sprintf(createAnswers, len(args)+1, len(args)+2) + createResult
		args = append(args, columnArrays(answers, keyedAnswer.values)...)
	}

	// Scan reads the answer to its end, so it also reports a commit that fails.
	var version link.Version
	row := s.writes.QueryRowContext(ctx, statement, args...)
	err := row.Scan(&version.Epoch, &version.Seq, &version.Nonce)
	if errors.Is(err, sql.ErrNoRows) || postgresCode(err) == pgUniqueViolation {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	setStored(inserts, version)
	return true, nil
}

// columnArrays returns an array argument for each column, with an element for each of the items, which must not be
// empty. values returns an item's row.
func columnArrays[T any](items []T, values func(T) []any) []any {
	rows := make([][]any, len(items))
	for i, item := range items {
		rows[i] = values(item)
	}
	arrays := make([]any, len(rows[0]))
	for column := range arrays {
		array := make(pgtype.FlatArray[any], len(rows))
		for i, row := range rows {
			array[i] = row[column]
		}
		arrays[column] = array
	}
	return arrays
}
