-- +goose Up

-- The times of the first and the last click by a person, in Unix seconds, or 0.
ALTER TABLE link_totals ADD COLUMN first_clicked_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE link_totals ADD COLUMN last_clicked_at INTEGER NOT NULL DEFAULT 0;

-- One row: the state of the click log. The times of clicks are Unix seconds in all of its tables.
CREATE TABLE click_log (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    last_seq      INTEGER NOT NULL, -- the last number that a block, a segment or a tombstone got
    done_seq      INTEGER NOT NULL, -- the blocks up to this one are in segments, or in ClickHouse
    complete_from INTEGER NOT NULL, -- clicks before this time may be missing
    gap_cause     TEXT NOT NULL     -- and this is why
) STRICT;
INSERT INTO click_log
SELECT 1, 0, 0, CASE WHEN EXISTS (SELECT 1 FROM tallies) OR EXISTS (SELECT 1 FROM pending_tallies)
    THEN unixepoch() + 1 ELSE 0 END, 'unlogged';

-- The single clicks of one batch, in the order in which the batches were committed.
CREATE TABLE click_blocks (
    seq         INTEGER PRIMARY KEY,
    recorded_at INTEGER NOT NULL,
    first_at    INTEGER NOT NULL,
    last_at     INTEGER NOT NULL,
    clicks      INTEGER NOT NULL,
    bytes       INTEGER NOT NULL,
    block       BLOB NOT NULL
) STRICT;

-- The clicks of many blocks, sorted by owner and link.
CREATE TABLE click_segments (
    id       INTEGER PRIMARY KEY,
    seq      INTEGER NOT NULL, -- the tombstones up to this one have been applied
    first_at INTEGER NOT NULL,
    last_at  INTEGER NOT NULL,
    clicks   INTEGER NOT NULL,
    bytes    INTEGER NOT NULL,
    state    TEXT NOT NULL     -- building, live or deleting
) STRICT;

-- One part of a segment. The bounds are in the key, so that a query can skip a chunk by the index alone.
CREATE TABLE click_chunks (
    segment_id INTEGER NOT NULL REFERENCES click_segments ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    min_owner  INTEGER NOT NULL,
    max_owner  INTEGER NOT NULL,
    min_link   INTEGER NOT NULL,
    max_link   INTEGER NOT NULL,
    block      BLOB NOT NULL,
    PRIMARY KEY (segment_id, position, min_owner, max_owner, min_link, max_link)
) STRICT;

-- Links whose clicks with a lower seq are erased, but may still be stored.
CREATE TABLE click_tombstones (
    link_id INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    PRIMARY KEY (link_id, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX click_tombstones_by_seq ON click_tombstones (seq);

-- The URLs that an edit has taken from a link. Single clicks refer to them by their target_id.
CREATE TABLE former_targets (
    link_id     INTEGER NOT NULL,
    target_id   INTEGER NOT NULL,
    replaced_at INTEGER NOT NULL,
    url         TEXT NOT NULL,
    PRIMARY KEY (link_id, target_id)
) STRICT;
CREATE INDEX former_targets_by_age ON former_targets (replaced_at);

-- Jobs that only one process does at a time.
CREATE TABLE leases (
    name       TEXT PRIMARY KEY,
    holder     INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

-- The table in ClickHouse that the log is shipped to. There is no row while the log has only been built-in.
CREATE TABLE clickhouse_home (
    id         INTEGER PRIMARY KEY CHECK (id = 1),
    table_name TEXT NOT NULL,
    instance   TEXT NOT NULL,
    left_at    INTEGER NOT NULL
) STRICT;

-- Tombstones that the built-in log is done with, but that have not reached the table which it has left.
CREATE TABLE parked_tombstones (
    link_id INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    PRIMARY KEY (link_id, seq)
) STRICT, WITHOUT ROWID;
