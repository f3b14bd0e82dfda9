-- +goose Up

-- The requests that have been made lately, so that a repeat gets the first response and changes nothing.
CREATE TABLE idempotent_requests (
    id         BLOB PRIMARY KEY,
    expires_at INTEGER NOT NULL,
    response   BLOB -- encrypted; NULL while the request is being served
) STRICT;
CREATE INDEX idempotent_requests_by_expiry ON idempotent_requests (expires_at);
