-- +goose Up

-- The answers to requests that had an Idempotency-Key. Each row is committed together with its request's links.
CREATE TABLE idempotency_keys (
    id         BLOB PRIMARY KEY, -- a hash of the account and the key
    created_at INTEGER NOT NULL,
    answer     BLOB NOT NULL     -- encrypted
) STRICT;
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
