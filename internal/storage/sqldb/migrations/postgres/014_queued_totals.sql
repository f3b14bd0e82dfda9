-- +goose Up

-- Only a server on SQLite queues totals. This empty view lets both engines read a link with the same statement, and
-- the planner removes it.
CREATE VIEW queued_totals AS SELECT 0::bigint AS shard, ''::bytea AS increments WHERE FALSE;
