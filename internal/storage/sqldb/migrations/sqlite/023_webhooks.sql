-- +goose Up

CREATE TABLE webhooks (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    owner_id   INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    created_at INTEGER NOT NULL,
    revision   INTEGER NOT NULL,
    all_owners INTEGER NOT NULL,
    disabled   INTEGER NOT NULL,
    url        TEXT NOT NULL,
    events     TEXT NOT NULL, -- JSON
    secret     TEXT NOT NULL, -- not a hash, since it signs
    progress   TEXT NOT NULL  -- JSON
) STRICT;
CREATE INDEX webhooks_by_owner ON webhooks (owner_id, id);

-- The body of the message that a webhook is retrying. It is apart, so that saving progress does not rewrite it.
CREATE TABLE webhook_retries (
    webhook_id INTEGER PRIMARY KEY REFERENCES webhooks ON DELETE CASCADE,
    body       BLOB NOT NULL
) STRICT;

-- The latest attempts of each webhook.
CREATE TABLE webhook_attempts (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id INTEGER NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    at         INTEGER NOT NULL,
    duration   INTEGER NOT NULL, -- in milliseconds
    items      INTEGER NOT NULL,
    status     INTEGER NOT NULL, -- 0 if there was no answer
    is_test    INTEGER NOT NULL,
    message_id TEXT NOT NULL,
    event      TEXT NOT NULL,
    response   TEXT NOT NULL,
    error      TEXT NOT NULL
) STRICT;
CREATE INDEX webhook_attempts_by_webhook ON webhook_attempts (webhook_id, id);
