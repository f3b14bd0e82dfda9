-- The twin of the SQLite migration, which explains the tables.

-- +goose Up

CREATE TABLE certificates (
    name            text COLLATE "C" PRIMARY KEY,
    chain           text NOT NULL DEFAULT '',
    private_key     text NOT NULL DEFAULT '',
    issuer          text NOT NULL DEFAULT '',
    not_before      bigint,
    not_after       bigint,
    directory       text NOT NULL DEFAULT '',
    failures        bigint NOT NULL DEFAULT 0,
    error_type      text NOT NULL DEFAULT '',
    last_error      text NOT NULL DEFAULT '',
    last_attempt_at bigint,
    next_attempt_at bigint NOT NULL,
    revision        bigint NOT NULL
);
CREATE INDEX certificates_by_revision ON certificates (revision);

CREATE TABLE acme_values (
    path        text COLLATE "C" PRIMARY KEY,
    value       bytea NOT NULL,
    modified_at bigint NOT NULL
);
