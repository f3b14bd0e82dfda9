-- +goose Up

-- Where the database was when the webhook was created or last resumed: see webhook_home.go. It is empty until a server
-- has decided that.
ALTER TABLE webhooks ADD COLUMN home TEXT NOT NULL DEFAULT '';

-- Both may hold the text of links that have been deleted.
DROP TABLE webhook_retries;
UPDATE webhook_attempts SET response = '';
