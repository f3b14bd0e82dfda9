-- +goose Up

-- What each of the latest versions of the policy has changed, so that a node need not read all of it again.
CREATE TABLE policy_changes (
    version  INTEGER PRIMARY KEY,
    nonce    INTEGER NOT NULL,
    subjects TEXT NOT NULL -- JSON
) STRICT;

CREATE TABLE blocked_urls (
    id         INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    block_hash TEXT NOT NULL UNIQUE, -- A block may be too long for an index.
    block      TEXT NOT NULL,
    url        TEXT NOT NULL -- as it was given
) STRICT;

CREATE TABLE blocklists (
    id              INTEGER PRIMARY KEY,
    name            TEXT NOT NULL UNIQUE,
    entries         INTEGER NOT NULL,
    ends_in_newline INTEGER NOT NULL,
    error_count     INTEGER NOT NULL,
    errors          TEXT NOT NULL, -- JSON
    created_at      INTEGER NOT NULL,
    loaded_at       INTEGER NOT NULL,
    changed_at      INTEGER NOT NULL
) STRICT;

-- A shard that has lost all of its blocks keeps its row, so that nodes see the change.
CREATE TABLE blocklist_shards (
    list_id INTEGER NOT NULL REFERENCES blocklists,
    shard   INTEGER NOT NULL,
    version INTEGER NOT NULL, -- of the policy, when the shard last changed
    digest  INTEGER NOT NULL,
    blocks  TEXT NOT NULL, -- sorted, one to a line
    PRIMARY KEY (list_id, shard)
) STRICT;
CREATE INDEX blocklist_shards_by_version ON blocklist_shards (version);
