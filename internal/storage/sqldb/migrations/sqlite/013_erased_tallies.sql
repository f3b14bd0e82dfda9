-- +goose Up

-- Rollups that an erasure has taken from a link, and that are still to be subtracted from those of its owner and of
-- the installation.
CREATE TABLE erased_tallies (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id  INTEGER NOT NULL,
    owner_id INTEGER NOT NULL,           -- 0 if the link has no owner
    start    INTEGER NOT NULL,
    span     INTEGER NOT NULL,
    retry_at INTEGER NOT NULL DEFAULT 0, -- in Unix milliseconds; 0 unless the subtraction has been postponed
    tally    BLOB NOT NULL
) STRICT;
CREATE INDEX erased_tallies_by_link ON erased_tallies (link_id, start);

-- Links that were clicked before the upgrade lack the times of their first and last click. This setting makes the
-- server fill them in, in the background.
INSERT INTO settings (name, value) SELECT 'click_times_after', '0' WHERE EXISTS (SELECT 1 FROM link_totals);
