-- +goose Up
CREATE TABLE idempotent_requests (
    id         bytea PRIMARY KEY,
    expires_at bigint NOT NULL,
    response   bytea
);
CREATE INDEX idempotent_requests_by_expiry ON idempotent_requests (expires_at);
