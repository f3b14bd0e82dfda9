-- The twin of the SQLite migration, which explains the columns.

-- +goose Up
ALTER TABLE api_keys
    ADD COLUMN prefix               text NOT NULL DEFAULT '',
    ADD COLUMN created_by           text NOT NULL DEFAULT '',
    ADD COLUMN expires_at           bigint,
    ADD COLUMN last_used_at         bigint,
    ADD COLUMN rate_limit           text NOT NULL DEFAULT '',
    ADD COLUMN replaces_owner_limit boolean NOT NULL DEFAULT FALSE;
