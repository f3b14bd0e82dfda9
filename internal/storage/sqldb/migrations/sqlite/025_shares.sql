-- +goose Up

-- A secret address that shows the statistics of one link, or of an owner's links with one tag.
CREATE TABLE shares (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    hash       BLOB NOT NULL UNIQUE,
    owner_id   INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    maker_id   INTEGER REFERENCES users ON DELETE CASCADE, -- NULL if it was made on the command line
    link_id    INTEGER,
    tag        TEXT,
    name       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    CHECK ((link_id IS NULL) <> (tag IS NULL))
) STRICT;
CREATE INDEX shares_by_owner ON shares (owner_id, id);
CREATE INDEX shares_by_maker ON shares (maker_id);
CREATE INDEX shares_by_link ON shares (link_id);
CREATE INDEX shares_by_expiry ON shares (expires_at);
