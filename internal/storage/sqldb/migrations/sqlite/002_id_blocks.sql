-- +goose Up

-- Each row reserves 1,000 link IDs. The IDs below link_counter, which no longer
-- moves, are reserved as well.
CREATE TABLE id_blocks (
    first_id INTEGER PRIMARY KEY
) STRICT;
