-- +goose Up

-- A team is a row of users with the role 'team', so that links, keys and statistics refer to both alike.
ALTER TABLE users ADD COLUMN deactivated INTEGER NOT NULL DEFAULT FALSE;

CREATE TABLE team_members (
    team_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    role    TEXT NOT NULL,
    PRIMARY KEY (team_id, user_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX team_members_by_user ON team_members (user_id);

-- These are NULL for most links, and then take next to no room.
ALTER TABLE links ADD COLUMN version INTEGER;    -- NULL until the first edit
ALTER TABLE links ADD COLUMN updated_at INTEGER; -- likewise
ALTER TABLE links ADD COLUMN created_by TEXT;    -- NULL if that is the owner, and empty if it was anonymous

-- One row for each edit of a link, until the link is deleted. Version 1 has none.
CREATE TABLE link_versions (
    link_id     INTEGER NOT NULL,
    version     INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    actor       TEXT NOT NULL,
    front_end   TEXT NOT NULL,
    key_id      INTEGER,
    reverted_to INTEGER,       -- the version that this one has put back
    fields      TEXT NOT NULL, -- the names in changes, with commas between them
    changes     TEXT NOT NULL, -- JSON: the old and the new value of each field that changed
    PRIMARY KEY (link_id, version)
) STRICT;

-- The audit log. The IDs are no foreign keys, because an event outlives what it is about.
CREATE TABLE audit_events (
    id              INTEGER PRIMARY KEY,
    at              INTEGER NOT NULL,
    actor           TEXT NOT NULL,
    actor_key       TEXT NOT NULL, -- case-folded
    front_end       TEXT NOT NULL,
    key_id          INTEGER,
    action          TEXT NOT NULL,
    owner_id        INTEGER,
    former_owner_id INTEGER,
    subject         TEXT NOT NULL,
    changes         TEXT NOT NULL, -- JSON, or empty
    links           TEXT NOT NULL  -- JSON, or empty
) STRICT;
CREATE INDEX audit_events_by_age ON audit_events (at);
CREATE INDEX audit_events_by_actor ON audit_events (actor_key, at);
CREATE INDEX audit_events_by_action ON audit_events (action, at);
CREATE INDEX audit_events_by_owner ON audit_events (owner_id, at) WHERE owner_id IS NOT NULL;
CREATE INDEX audit_events_by_former_owner ON audit_events (former_owner_id, at) WHERE former_owner_id IS NOT NULL;
