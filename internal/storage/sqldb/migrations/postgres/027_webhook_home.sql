-- The twin of the SQLite migration, which explains the changes.

-- +goose Up
ALTER TABLE webhooks ADD COLUMN home text NOT NULL DEFAULT '';

DROP TABLE webhook_retries;
UPDATE webhook_attempts SET response = '';
