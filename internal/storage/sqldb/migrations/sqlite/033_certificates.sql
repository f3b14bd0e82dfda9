-- +goose Up

-- A host name that gets its certificate by ACME, with the state of its orders.
-- chain and private_key are PEM, and empty until the first order succeeds.
CREATE TABLE certificates (
    name            TEXT PRIMARY KEY,
    chain           TEXT NOT NULL DEFAULT '',
    private_key     TEXT NOT NULL DEFAULT '',
    issuer          TEXT NOT NULL DEFAULT '',
    not_before      INTEGER,
    not_after       INTEGER,
    directory       TEXT NOT NULL DEFAULT '',   -- of the authority that was asked last
    failures        INTEGER NOT NULL DEFAULT 0, -- in a row
    error_type      TEXT NOT NULL DEFAULT '',
    last_error      TEXT NOT NULL DEFAULT '',
    last_attempt_at INTEGER,
    next_attempt_at INTEGER NOT NULL,
    revision        INTEGER NOT NULL            -- random, and new at each write
) STRICT;
-- Nodes poll the sum of the revisions, which this index gives without the rows.
CREATE INDEX certificates_by_revision ON certificates (revision);

-- The ACME client's accounts and open challenges, under paths of its choice.
CREATE TABLE acme_values (
    path        TEXT PRIMARY KEY,
    value       BLOB NOT NULL,
    modified_at INTEGER NOT NULL
) STRICT;
