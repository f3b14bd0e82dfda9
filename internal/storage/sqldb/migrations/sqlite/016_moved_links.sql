-- +goose Up

-- Each link that has ever changed its owner. Recording looks here for the owner of a click that names a former one.
CREATE TABLE moved_links (
    link_id       INTEGER PRIMARY KEY,
    owner_id      INTEGER NOT NULL, -- the present owner; for a deleted link, the last
    counted_owner INTEGER NOT NULL, -- whose rollups count the link's clicks once moved_tallies is empty; 0 for nobody's
    moved_at      INTEGER NOT NULL  -- in Unix milliseconds
) STRICT;
CREATE INDEX moved_links_by_age ON moved_links (moved_at);

-- Each former owner of a link under whom the click log may still hold some of its clicks.
CREATE TABLE click_moves (
    link_id    INTEGER NOT NULL,
    from_owner INTEGER NOT NULL, -- 0 if the link had no owner
    to_owner   INTEGER NOT NULL, -- the present owner
    shard      INTEGER NOT NULL, -- that of the link's rollups
    seq        INTEGER NOT NULL, -- later blocks name the present owner; 0 until the move is handed over
    PRIMARY KEY (link_id, from_owner)
) STRICT, WITHOUT ROWID;
CREATE INDEX click_moves_by_seq ON click_moves (seq, shard);
CREATE INDEX click_moves_by_from ON click_moves (from_owner, link_id);
CREATE INDEX click_moves_by_to ON click_moves (to_owner, link_id);

-- Copies of a link's rollups that are still to be subtracted from those of one owner, and added to those of another.
CREATE TABLE moved_tallies (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    link_id    INTEGER NOT NULL,
    from_owner INTEGER NOT NULL,           -- 0 if there is nothing to subtract
    to_owner   INTEGER NOT NULL,           -- 0 if there is nothing to add
    start      INTEGER NOT NULL,
    span       INTEGER NOT NULL,
    retry_at   INTEGER NOT NULL DEFAULT 0, -- in Unix milliseconds; 0 unless the subtraction has been postponed
    tally      BLOB NOT NULL
) STRICT;
CREATE INDEX moved_tallies_in_order ON moved_tallies (retry_at, start DESC, id);
CREATE INDEX moved_tallies_by_link ON moved_tallies (link_id, retry_at, start DESC, id);
