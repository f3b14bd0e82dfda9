-- +goose Up
CREATE TABLE idempotency_keys (
    id         bytea PRIMARY KEY,
    created_at bigint NOT NULL,
    answer     bytea NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
