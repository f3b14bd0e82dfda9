-- +goose Up

-- Few links have these fields, and the links table is too large to get further indexes in a migration.

-- The external IDs of live links. owner_id is 0 for a link without an owner. created_at is that of the link.
CREATE TABLE link_external_ids (
    link_id     INTEGER PRIMARY KEY,
    owner_id    INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    external_id TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX link_external_ids_by_value ON link_external_ids (external_id, owner_id);

-- The live links that have the option deleteAt and are not locked.
CREATE TABLE scheduled_deletions (
    delete_at INTEGER NOT NULL,
    link_id   INTEGER NOT NULL,
    PRIMARY KEY (delete_at, link_id)
) STRICT, WITHOUT ROWID;
