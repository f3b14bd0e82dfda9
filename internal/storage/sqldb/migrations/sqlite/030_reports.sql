-- +goose Up

-- A visitor's report of a link. It has nothing about the visitor, and none of the link's targets: link_versions gives
-- those. It has no foreign keys, since it outlives the link and its owner.
CREATE TABLE reports (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    address      TEXT NOT NULL,
    reason       TEXT NOT NULL,
    status       TEXT NOT NULL,
    action       TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    closed_at    INTEGER,
    -- The link as it was when it was reported. These are 0 or empty if the address led to none.
    link_id      INTEGER NOT NULL,
    link_version INTEGER NOT NULL,
    domain_id    INTEGER NOT NULL,
    code         TEXT NOT NULL,
    owner_id     INTEGER NOT NULL
) STRICT;
CREATE INDEX reports_by_status ON reports (status, id);
CREATE INDEX reports_by_link ON reports (status, link_id, owner_id, link_version);
