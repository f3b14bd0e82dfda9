-- +goose Up

-- The instance that this database is, and those that it was copied or restored from.
CREATE TABLE instances (
    id TEXT PRIMARY KEY
) STRICT;

-- The instance that first used each --kafka-group.
CREATE TABLE consumer_groups (
    name     TEXT PRIMARY KEY,
    instance TEXT NOT NULL
) STRICT;
