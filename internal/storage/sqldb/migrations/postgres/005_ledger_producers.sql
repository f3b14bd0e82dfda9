-- +goose Up
ALTER TABLE click_batches
    ADD COLUMN producer bigint NOT NULL DEFAULT 0,
    ADD COLUMN recorded_at bigint NOT NULL DEFAULT 0;

CREATE TABLE pruned_batches (
    producer  bigint PRIMARY KEY,
    newest_id bytea NOT NULL
);

INSERT INTO pruned_batches (producer, newest_id)
SELECT 0, id FROM (
    SELECT COALESCE(
        (SELECT id FROM click_batches ORDER BY id LIMIT 1),
        (SELECT substring(int8send((start + span + 60) * 1000) FROM 3) FROM tallies
            WHERE subject = 0 AND span > 0 ORDER BY start DESC LIMIT 1)
    ) AS id
) AS bound WHERE id IS NOT NULL;
