-- The twin of the SQLite migration, which explains the columns.

-- +goose Up
-- Running nodes lock these tables in this order, and the opposite one would deadlock with them.
LOCK passes, users;

ALTER TABLE users ADD COLUMN issuer text NOT NULL DEFAULT '', ADD COLUMN subject text NOT NULL DEFAULT '';
CREATE UNIQUE INDEX users_by_identity ON users (issuer, subject) WHERE issuer <> '';

ALTER TABLE passes ADD COLUMN method text NOT NULL DEFAULT 'password';
