-- The twin of the SQLite migration, which explains the tables.

-- +goose Up
CREATE TABLE link_external_ids (
    link_id     bigint PRIMARY KEY,
    owner_id    bigint NOT NULL,
    created_at  bigint NOT NULL,
    external_id text COLLATE "C" NOT NULL
);
CREATE UNIQUE INDEX link_external_ids_by_value ON link_external_ids (external_id, owner_id);

CREATE TABLE scheduled_deletions (
    delete_at bigint NOT NULL,
    link_id   bigint NOT NULL,
    PRIMARY KEY (delete_at, link_id)
);
