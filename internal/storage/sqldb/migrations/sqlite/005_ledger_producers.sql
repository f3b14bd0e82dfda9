-- +goose Up
ALTER TABLE click_batches ADD COLUMN producer INTEGER NOT NULL DEFAULT 0;
ALTER TABLE click_batches ADD COLUMN recorded_at INTEGER NOT NULL DEFAULT 0;

-- For each run of a node, the newest of its batches that the ledger has dropped.
CREATE TABLE pruned_batches (
    producer  INTEGER PRIMARY KEY,
    newest_id BLOB NOT NULL
) STRICT;

-- The batches of format 1 all have the producer 0. Those that were dropped lie
-- before the ledger's first entry. If it has none, they end with the statistics.
-- An ID begins with a time in milliseconds, in six bytes.
INSERT INTO pruned_batches (producer, newest_id)
SELECT 0, id FROM (
    SELECT COALESCE(
        (SELECT id FROM click_batches ORDER BY id LIMIT 1),
        (SELECT unhex(printf('%012x', (start + span + 60) * 1000)) FROM tallies
            WHERE subject = 0 AND span > 0 ORDER BY start DESC LIMIT 1)
    ) AS id
) WHERE id IS NOT NULL;
