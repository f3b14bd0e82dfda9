-- +goose Up

-- Clicks that a busy server has not added to link_totals yet. Each row has some links of one shard.
CREATE TABLE queued_totals (
    shard      INTEGER NOT NULL,
    queued_at  INTEGER NOT NULL,
    increments BLOB NOT NULL
) STRICT;
CREATE INDEX queued_totals_by_shard ON queued_totals (shard, queued_at);
