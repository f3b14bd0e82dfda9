-- +goose Up

-- Deleted links whose hashes a segment of the search index may still hold. A row
-- has the positions of some links, as a segment's pages store them.
CREATE TABLE search_deletions (
    id         INTEGER PRIMARY KEY,
    segment_id INTEGER NOT NULL,
    positions  BLOB NOT NULL
) STRICT;
CREATE INDEX search_deletions_by_segment ON search_deletions (segment_id);
