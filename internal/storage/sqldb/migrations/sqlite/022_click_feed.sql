-- +goose Up

-- The table is rebuilt so that the block stays last. SQLite reads through a blob to reach the columns after it.
CREATE TABLE new_click_blocks (
    seq         INTEGER PRIMARY KEY,
    nonce       INTEGER NOT NULL DEFAULT 0, -- tells the block from one with the same seq in a copy of the database
    recorded_at INTEGER NOT NULL,
    first_at    INTEGER NOT NULL,
    last_at     INTEGER NOT NULL,
    clicks      INTEGER NOT NULL,           -- 0 once all are erased; the block is then empty
    bytes       INTEGER NOT NULL,
    first_links BLOB,                       -- the links whose first click by a person is in the block
    block       BLOB NOT NULL
) STRICT;
INSERT INTO new_click_blocks (seq, recorded_at, first_at, last_at, clicks, bytes, block)
SELECT seq, recorded_at, first_at, last_at, clicks, bytes, block FROM click_blocks
WHERE seq > (SELECT done_seq FROM click_log);
DROP TABLE click_blocks;
ALTER TABLE new_click_blocks RENAME TO click_blocks;

-- The last block that has left the feed.
ALTER TABLE click_log ADD COLUMN trimmed_seq INTEGER NOT NULL DEFAULT 0;
ALTER TABLE click_log ADD COLUMN trimmed_nonce INTEGER NOT NULL DEFAULT 0;
-- The size of the blocks up to done_seq.
ALTER TABLE click_log ADD COLUMN feed_bytes INTEGER NOT NULL DEFAULT 0;
-- The tombstones up to this one have been applied to every block.
ALTER TABLE click_log ADD COLUMN purged_seq INTEGER NOT NULL DEFAULT 0;
-- The last tombstone of a link that lives on.
ALTER TABLE click_log ADD COLUMN erased_seq INTEGER NOT NULL DEFAULT 0;
UPDATE click_log SET trimmed_seq = done_seq;

CREATE INDEX moved_links_by_owner ON moved_links (owner_id, moved_at);
