-- Times are Unix milliseconds, except in tallies.

-- +goose Up
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

-- One row: the first link ID that no node has reserved.
CREATE TABLE link_counter (
    next_id INTEGER NOT NULL
) STRICT;
INSERT INTO link_counter VALUES (1);

-- One row: the newest change, and the epoch that it belongs to. The version
-- rises with each change to domains, blocked hosts or suspended users.
CREATE TABLE feed_head (
    id             INTEGER PRIMARY KEY CHECK (id = 1),
    seq            INTEGER NOT NULL,
    epoch          TEXT NOT NULL,
    epoch_at       INTEGER NOT NULL,
    policy_version INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE changes (
    seq        INTEGER PRIMARY KEY,
    nonce      INTEGER NOT NULL,
    domain_id  INTEGER NOT NULL,
    key        TEXT NOT NULL,
    changed_at INTEGER NOT NULL
) STRICT;

-- AUTOINCREMENT, because statistics and deleted codes outlive their user.
CREATE TABLE users (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    name          TEXT NOT NULL,
    name_key      TEXT NOT NULL UNIQUE,
    role          TEXT NOT NULL,
    suspended     INTEGER NOT NULL DEFAULT FALSE,
    password_hash TEXT NOT NULL DEFAULT '',
    created_at    INTEGER NOT NULL
) STRICT;
CREATE INDEX users_suspended ON users (id) WHERE suspended;

CREATE TABLE api_keys (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id    INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    name       TEXT NOT NULL,
    scope      TEXT NOT NULL,
    hash       BLOB NOT NULL UNIQUE,
    configured INTEGER NOT NULL, -- set by --admin-key, which also replaces it
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX api_keys_by_user ON api_keys (user_id);

-- Sign-ins, and one-time links that set a password.
CREATE TABLE passes (
    hash       BLOB PRIMARY KEY,
    user_id    INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    purpose    TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX passes_by_user ON passes (user_id);

-- The default domain has the ID 0 and no name. A deleted domain is only retired,
-- so that it gets its deleted codes back if it is added again.
CREATE TABLE domains (
    id            INTEGER PRIMARY KEY,
    name          TEXT NOT NULL UNIQUE,
    root_url      TEXT NOT NULL,
    not_found_url TEXT NOT NULL,
    retired       INTEGER NOT NULL
) STRICT;

CREATE TABLE blocked_hosts (
    host       TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL
) STRICT;

-- A deleted link leaves its row behind, emptied, so that its code is not given
-- to another user.
CREATE TABLE links (
    id              INTEGER PRIMARY KEY,
    domain_id       INTEGER NOT NULL,
    key             TEXT NOT NULL, -- the code, case-folded if it is an alias
    code            TEXT NOT NULL,
    kind            INTEGER NOT NULL,
    owner_id        INTEGER REFERENCES users,
    former_owner_id INTEGER,
    created_at      INTEGER NOT NULL,
    expires_at      INTEGER,
    reuse_hash      INTEGER, -- of the owner, domain and URL of a plain link
    import_mark     INTEGER, -- of the row of a file that it came from, if that had no code
    disabled        INTEGER NOT NULL,
    locked          INTEGER NOT NULL,
    deleted         INTEGER NOT NULL DEFAULT FALSE,
    title           TEXT NOT NULL,
    tags            TEXT NOT NULL, -- one to a line
    words           TEXT NOT NULL, -- the title and tags, case-folded for search
    url             TEXT NOT NULL,
    options         TEXT NOT NULL, -- JSON, or empty
    UNIQUE (domain_id, key)
) STRICT;
-- Each index ends in the ID by itself. Were it named, a page could not seek by it
-- among links of one time, such as those of an import.
CREATE INDEX links_by_age ON links (created_at) WHERE NOT deleted;
CREATE INDEX links_by_owner ON links (owner_id, created_at) WHERE owner_id IS NOT NULL;
CREATE INDEX links_by_domain ON links (domain_id, created_at) WHERE domain_id <> 0 AND NOT deleted;
CREATE INDEX links_by_reuse_hash ON links (reuse_hash) WHERE reuse_hash IS NOT NULL;
CREATE INDEX links_by_import_mark ON links (import_mark) WHERE import_mark IS NOT NULL;

-- One row for each link that has maxClicks.
CREATE TABLE link_limits (
    link_id INTEGER PRIMARY KEY,
    allowed INTEGER NOT NULL,
    spent   INTEGER NOT NULL
) STRICT;

CREATE TABLE link_tags (
    tag        TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    link_id    INTEGER NOT NULL,
    owner_id   INTEGER NOT NULL,
    PRIMARY KEY (tag, created_at, link_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX link_tags_by_owner ON link_tags (owner_id, tag, created_at, link_id);

CREATE TABLE link_totals (
    link_id  INTEGER PRIMARY KEY,
    clicks   INTEGER NOT NULL,
    bots     INTEGER NOT NULL DEFAULT 0, -- the part of clicks that programs made
    imported INTEGER NOT NULL DEFAULT 0  -- and the part that an import brought
) STRICT;

-- The ledger of recorded batches.
CREATE TABLE click_batches (
    id BLOB PRIMARY KEY
) STRICT, WITHOUT ROWID;

-- Recorded tallies that are not yet folded into the table below.
CREATE TABLE pending_tallies (
    id          INTEGER PRIMARY KEY,
    shard       INTEGER NOT NULL,
    recorded_at INTEGER NOT NULL,
    entries     BLOB NOT NULL
) STRICT;
CREATE INDEX pending_tallies_by_shard ON pending_tallies (shard, id);

-- One row for each subject and hour, or day. Times are in seconds.
CREATE TABLE tallies (
    subject INTEGER NOT NULL,
    start   INTEGER NOT NULL,
    span    INTEGER NOT NULL,
    tally   BLOB NOT NULL,
    UNIQUE (subject, start, span)
) STRICT;
CREATE INDEX tallies_by_age ON tallies (span, start, subject);

-- Deleted links whose statistics are still to be removed.
CREATE TABLE deleted_links (
    deleted_at INTEGER NOT NULL,
    link_id    INTEGER NOT NULL,
    PRIMARY KEY (deleted_at, link_id)
) STRICT, WITHOUT ROWID;
